"""How fast each optimizer's result runs in ONNX Runtime, as a share of the input's time."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

from bench import peers
from bench.measure import GRAFT, Bench, Failed, duration, run, table
from bench.trained import fetch

Feed = dict[str, Any]
RANDOM = np.random.default_rng(0)
PEERS = ["onnxslim", "onnxsim", "ort-transformers"]
#: Beyond this share of the largest value, a result is reported as wrong. Quantizing at run time magnifies rounding.
FLOAT_ERROR, QUANTIZED_ERROR = 1e-3, 5e-2


def floats(*shape: int) -> Any:
    return RANDOM.normal(size=shape).astype(np.float32)


def tokens(count: int) -> Any:
    return RANDOM.integers(1, 100, (1, count))


def decoding(count: int, cached: int) -> Feed:
    return {
        "input_ids": tokens(count),
        "attention_mask": np.ones((1, cached + count), np.int64),
        "position_ids": np.arange(cached, cached + count)[None],
        **{f"past_key_values.{n}.{part}": floats(1, 3, cached, 64) for n in range(4) for part in ("key", "value")},
    }


SENTENCE = {
    "input_ids": tokens(128),
    "attention_mask": np.ones((1, 128), np.int64),
    "token_type_ids": np.zeros((1, 128), np.int64),
}
IMAGE = {"pixel_values": floats(1, 3, 224, 224)}
# Without noise, every run gives speech of the same length.
PHONEMES = {"input": tokens(32), "input_lengths": np.array([32]), "scales": np.array([0, 1, 0], np.float32)}
TRANSCRIPT = {"input_ids": tokens(4), "encoder_hidden_states": floats(1, 1500, 384)}


@dataclass
class Case:
    title: str
    model: str
    feed: Feed
    #: What ONNX Runtime's transformer optimizer calls this kind of model, if it knows it.
    kind: str = ""
    flags: tuple[str, ...] = ()


CASES = [
    Case("SmolLM2, one token on 1,024", "SmolLM2", decoding(1, 1024), "gpt2"),
    Case("The same in 4 bits", "SmolLM2.int4", decoding(1, 1024), "gpt2"),
    Case("SmolLM2, 128 tokens", "SmolLM2", decoding(128, 0), "gpt2"),
    Case("The same with `--take`", "SmolLM2", decoding(128, 0), "gpt2", ("--take", "logits[:, -1:]")),
    Case("piper", "piper-ljspeech", PHONEMES),
    Case("MiniLM, 128 tokens", "all-MiniLM-L6-v2", SENTENCE, "bert"),
    Case("The same in 8 bits", "all-MiniLM-L6-v2.int8", SENTENCE, "bert"),
    Case("DINOv2-small", "dinov2-small", IMAGE, "vit"),
    Case("ResNet-50", "resnet-50", IMAGE),
    Case("whisper-tiny's encoder", "whisper-tiny-encoder", {"input_features": floats(1, 80, 3000)}, "bart"),
    Case("whisper-tiny's decoder", "whisper-tiny-decoder", TRANSCRIPT, "bart"),
]


def by_graft(case: Case, target: Path, *flags: str) -> Path:
    run([GRAFT, "opt", fetch(case.model), "-o", target, *case.flags, *flags])
    return target


def by_peer(bench: Bench, case: Case, peer: str) -> Path | None:
    """None if the peer fails, or does not take such a model."""
    target = bench.scratch / f"{case.model}.{peer}.onnx"
    if peer == "ort-transformers" and not case.kind:
        return None
    try:
        if not target.exists():
            run(peers.job("optimize", peer, fetch(case.model), target, case.kind), bench.peer_limit)
    except Failed:
        return None
    return target


def timings(bench: Bench, python: str | Path, case: Case, models: list[Path | None]) -> list[Any]:
    """The entries of jobs/latency.py. Without huge pages, two loads of one file can differ by 15%."""
    feed = bench.scratch / "feed.npz"
    np.savez(feed, **case.feed)
    command = [python, peers.HERE / "jobs" / "latency.py", str(bench.runs), feed, *filter(None, models)]
    environment = os.environ | {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}
    entries = iter(json.loads(subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout))
    return [next(entries) if model else None for model in models]


def share(case: Case, entry: list[float] | None) -> str:
    if entry is None:
        return "none"
    _, ratio, error = entry
    return f"{ratio:.2f}" if error <= (QUANTIZED_ERROR if ".int" in case.model else FLOAT_ERROR) else "wrong"


def compare(bench: Bench) -> Iterator[list[str]]:
    for case in CASES:
        source, plain = fetch(case.model), by_graft(case, bench.scratch / "default.onnx")
        tuned = by_graft(case, bench.scratch / "tuned.onnx", "--target", "onnxruntime")
        others = [by_peer(bench, case, peer) for peer in PEERS]
        base, *newest = timings(bench, peers.python(), case, [source, plain, tuned, *others])
        release = ".".join(onnxruntime.__version__.split(".")[:2])
        tuned = by_graft(case, tuned, "--target", "onnxruntime", "-D", f"ort_release={release}")
        _, *older = timings(bench, sys.executable, case, [source, plain, tuned])
        yield [case.title, duration(base[0]), *(share(case, entry) for entry in newest + older)]


def latency(bench: Bench) -> None:
    """ONNX Runtime's time for the results of Graft and three peers, over its time for the input."""
    older = [f"{name}, in {onnxruntime.__version__}" for name in ("Graft", "with the target")]
    table(["model", "input", "Graft", "with the target", *PEERS, *older], compare(bench))
    print(peers.versions())
