"""A trained decoder, prepared for an accelerator, against PyTorch."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from bench import peers
from bench.measure import CACHE, GRAFT, Bench, duration, run, table

PREFILL_TOKENS, CONTEXT = 16, 48


def fetch() -> Path:
    path = CACHE / "models" / "gpt2-with-cache.onnx"
    if not path.with_suffix(".json").exists():
        path.parent.mkdir(exist_ok=True)
        run(peers.job("decoder", path))
    return path


class Generator:
    """Greedy decoding with models of fixed size. Padding goes on the left, and the mask hides it."""

    def __init__(self) -> None:
        self.count = 0
        self.cache: list[Any] = []

    def step(self, session: onnxruntime.InferenceSession, tokens: list[int]) -> int:
        ids, mask, positions, *past = session.get_inputs()
        padding = ids.shape[1] - len(tokens)
        room = CONTEXT - ids.shape[1]
        feed = {
            ids.name: np.array([[0] * padding + tokens]),
            mask.name: np.array([[0] * (room - self.count) + [1] * self.count + [0] * padding + [1] * len(tokens)]),
            positions.name: np.array([[0] * padding + list(range(self.count, self.count + len(tokens)))]),
        }
        for index, value in enumerate(past):
            feed[value.name] = self.cache[index][:, :, -room:] if self.cache else np.zeros(value.shape, np.float32)
        logits, *self.cache = session.run(None, feed)
        self.count += len(tokens)
        return int(logits[0, -1].argmax())


def prepare(bench: Bench, source: Path, tokens: int) -> Iterator[tuple[float, onnxruntime.InferenceSession]]:
    """The model after each step, with the time that the step took."""
    resized, split = bench.scratch / f"resized-{tokens}.onnx", bench.scratch / f"split-{tokens}.onnx"
    usage = run([GRAFT, "resize", source, "-o", resized, "--seq", str(tokens), "--context", str(CONTEXT)])
    yield usage.seconds, onnxruntime.InferenceSession(resized)
    usage = run([GRAFT, "split-heads", resized, "-o", split])
    yield usage.seconds, onnxruntime.InferenceSession(split)


def decoder(bench: Bench) -> None:
    """GPT-2, exported at one size, resized for prefill and decode and split by heads, against PyTorch's tokens."""
    onnxruntime.set_default_logger_severity(3)
    source = fetch()
    reference = json.loads(source.with_suffix(".json").read_text())
    wanted, rows, agrees = reference["picked"], [], True
    stages = zip(prepare(bench, source, PREFILL_TOKENS), prepare(bench, source, 1), strict=True)
    for name, ((seconds, prefill), (_, decode)) in zip(["resize", "split-heads"], stages, strict=True):
        generator = Generator()
        picked = [generator.step(prefill, reference["prompt"])]
        while len(picked) < len(wanted):
            picked.append(generator.step(decode, picked[-1:]))
        same = sum(a == b for a, b in zip(picked, wanted, strict=True))
        rows.append([name, duration(seconds), f"{same} of {len(wanted)}"])
        agrees &= picked == wanted
    table(["after", "time of the step", "tokens that PyTorch picks too"], rows)
    if not agrees:
        raise SystemExit("bench: the prepared GPT-2 picks other tokens than PyTorch")
