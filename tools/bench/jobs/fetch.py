"""fetch.py NAME OUT: gets a trained model from huggingface.co, and exports it if it is not published as ONNX."""

from __future__ import annotations

import shutil
import sys
from typing import Any

PUBLISHED = {
    "all-MiniLM-L6-v2": ("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"),
    "piper-ljspeech": ("rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"),
    "Kokoro-82M": ("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx"),
}
EXPORTED = {
    "gpt2": ("openai-community/gpt2", "AutoModelForCausalLM"),
    "resnet-50": ("microsoft/resnet-50", "AutoModelForImageClassification"),
    "bert-base": ("google-bert/bert-base-uncased", "AutoModel"),
}


def export(repository: str, loader: str, target: str) -> None:
    import torch
    import transformers

    model = getattr(transformers, loader).from_pretrained(repository).eval()
    batch, seq = torch.export.Dim("batch"), torch.export.Dim("seq", max=512)
    if loader == "AutoModelForImageClassification":
        inputs, dims = {"pixel_values": torch.zeros(2, 3, 224, 224)}, {0: batch}
    else:
        model.config.use_cache = False
        inputs = {name: torch.ones(2, 8, dtype=torch.int64) for name in ("input_ids", "attention_mask")}
        dims = {0: batch, 1: seq}

    class FirstOutput(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def forward(self, values: list[Any]) -> Any:
            return self.model(**dict(zip(inputs, values, strict=True)))[0]

    # The exporter would otherwise run onnxscript's optimizer, one of those being compared.
    torch.onnx.export(
        FirstOutput().eval(),
        (list(inputs.values()),),
        target,
        input_names=list(inputs),
        dynamic_shapes=([dims] * len(inputs),),
        opset_version=18,
        dynamo=True,
        optimize=False,
        external_data=False,
    )


if __name__ == "__main__":
    name, target = sys.argv[1:]
    if name in PUBLISHED:
        from huggingface_hub import hf_hub_download

        shutil.copyfile(hf_hub_download(*PUBLISHED[name]), target)
    elif name in EXPORTED:
        export(*EXPORTED[name], target)
    else:
        from torchscript import EXPORTERS

        EXPORTERS[name](target)
