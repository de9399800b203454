"""The trained models that fetch.py exports with PyTorch's TorchScript exporter, at opset 17."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
import transformers

#: For each input, an example and the names of its free axes.
Inputs = dict[str, tuple[Any, dict[int, str]]]
BATCH, TOKENS = {0: "batch"}, {0: "batch", 1: "sequence"}


def export(model: Any, call: Callable[..., Any], inputs: Inputs, outputs: list[str], target: str) -> None:
    class Wrapper(torch.nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def forward(self, *values: Any) -> Any:
            return call(*values)

    torch.onnx.export(
        Wrapper().eval(),
        tuple(example for example, _ in inputs.values()),
        target,
        input_names=list(inputs),
        output_names=outputs,
        dynamic_axes={name: axes for name, (_, axes) in inputs.items()},
        opset_version=17,
        dynamo=False,
    )


def smollm2(target: str, layers: int = 4) -> None:
    """The first layers, with a cache. The vocabulary is cut in proportion, so that the head keeps its share."""
    model = transformers.AutoModelForCausalLM.from_pretrained(
        "HuggingFaceTB/SmolLM2-135M-Instruct", dtype=torch.float32
    )
    config, table = model.config, model.get_input_embeddings().weight
    table.data = table.data[: config.vocab_size * layers // config.num_hidden_layers].clone()
    del model.model.layers[layers:]

    def step(ids: Any, mask: Any, positions: Any, *past: Any) -> Any:
        cache = transformers.DynamicCache()
        for layer in range(layers):
            cache.update(past[2 * layer], past[2 * layer + 1], layer)
        logits = model(input_ids=ids, attention_mask=mask, position_ids=positions, past_key_values=cache).logits
        return logits, *(tensor for layer in cache.layers for tensor in (layer.keys, layer.values))

    parts = [f"{layer}.{part}" for layer in range(layers) for part in ("key", "value")]
    inputs: Inputs = {
        "input_ids": (torch.ones(2, 5, dtype=torch.int64), TOKENS),
        "attention_mask": (torch.ones(2, 12, dtype=torch.int64), {0: "batch", 1: "total"}),
        "position_ids": (torch.arange(7, 12).repeat(2, 1), TOKENS),
    }
    for part in parts:
        example = torch.zeros(2, config.num_key_value_heads, 7, config.head_dim)
        inputs[f"past_key_values.{part}"] = example, {0: "batch", 2: "past"}
    export(model, step, inputs, ["logits", *(f"present.{part}" for part in parts)], target)


def dinov2(target: str) -> None:
    model = transformers.AutoModel.from_pretrained("facebook/dinov2-small")
    export(model, lambda x: model(x)[0], {"pixel_values": (torch.zeros(1, 3, 224, 224), BATCH)}, ["features"], target)


def whisper() -> Any:
    return transformers.WhisperForConditionalGeneration.from_pretrained("openai/whisper-tiny")


def whisper_encoder(target: str) -> None:
    model = whisper().model.encoder
    export(model, lambda x: model(x)[0], {"input_features": (torch.zeros(1, 80, 3000), BATCH)}, ["features"], target)


def whisper_decoder(target: str) -> None:
    model = whisper()

    def step(ids: Any, heard: Any) -> Any:
        # Without a mask the library looks for packed sequences, by an operator that the exporter lacks.
        states = model.model.decoder(ids, torch.ones_like(ids), encoder_hidden_states=heard, use_cache=False)[0]
        return model.proj_out(states)

    inputs: Inputs = {
        "input_ids": (torch.ones(1, 4, dtype=torch.int64), TOKENS),
        "encoder_hidden_states": (torch.zeros(1, 1500, model.config.d_model), BATCH),
    }
    export(model, step, inputs, ["logits"], target)


EXPORTERS: dict[str, Callable[[str], None]] = {
    "SmolLM2": smollm2,
    "dinov2-small": dinov2,
    "whisper-tiny-encoder": whisper_encoder,
    "whisper-tiny-decoder": whisper_decoder,
}
