"""decoder.py OUT: exports GPT-2 with a cache at one fixed size, and writes beside it the tokens that PyTorch picks."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import Any

import torch
import transformers

REPOSITORY = "openai-community/gpt2"
PROMPT = "The quickest way to make a neural network run on a phone is to"
NEW_TOKENS = 20
# GPT-2's head size and hidden size, so that the numbers alone do not say which axis is which.
SEQ, CONTEXT = 64, 768


class Step(torch.nn.Module):
    """One call of a decoder, with its cache as plain tensors."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def forward(self, ids: Any, mask: Any, positions: Any, *past: Any) -> Any:
        cache = transformers.DynamicCache()
        for layer in range(len(past) // 2):
            cache.update(past[2 * layer], past[2 * layer + 1], layer)
        logits = self.model(input_ids=ids, attention_mask=mask, position_ids=positions, past_key_values=cache).logits
        return logits, *(tensor for layer in cache.layers for tensor in (layer.keys, layer.values))


def export(model: Any, target: Path) -> None:
    config = model.config
    parts = [f"{layer}.{part}" for layer in range(config.n_layer) for part in ("key", "value")]
    inputs = {
        "input_ids": torch.ones(1, SEQ, dtype=torch.int64),
        "attention_mask": torch.ones(1, CONTEXT, dtype=torch.int64),
        "position_ids": torch.arange(SEQ)[None],
    }
    for part in parts:
        inputs[f"past_key_values.{part}"] = torch.zeros(1, config.n_head, CONTEXT - SEQ, config.n_embd // config.n_head)
    torch.onnx.export(
        Step(model).eval(),
        tuple(inputs.values()),
        target,
        input_names=list(inputs),
        output_names=["logits", *(f"present.{part}" for part in parts)],
        opset_version=18,
        dynamo=True,
        optimize=False,
        external_data=False,
    )


def main(target: Path) -> None:
    model = transformers.AutoModelForCausalLM.from_pretrained(REPOSITORY, attn_implementation="eager").eval()
    prompt = transformers.AutoTokenizer.from_pretrained(REPOSITORY)(PROMPT, return_tensors="pt")
    tokens = model.generate(**prompt, max_new_tokens=NEW_TOKENS, do_sample=False)[0].tolist()
    export(model, target)
    target.with_suffix(".json").write_text(json.dumps({"prompt": tokens[:-NEW_TOKENS], "picked": tokens[-NEW_TOKENS:]}))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
