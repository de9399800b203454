"""Trained models: what each optimizer leaves, and how fast that runs."""

from __future__ import annotations

import statistics
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime

from bench import peers
from bench.measure import CACHE, Bench, Failed, TimedOut, duration, run, table

MODELS = ["all-MiniLM-L6-v2", "piper-ljspeech", "Kokoro-82M", "gpt2", "resnet-50"]
RANDOM_OPERATORS = ("RandomNormal", "RandomUniform")


def fetch(name: str) -> Path:
    """A name that ends in `.int8` or `.int4` is that quantized form of the model."""
    path = CACHE / "models" / f"{name}.onnx"
    if not path.exists():
        path.parent.mkdir(exist_ok=True)
        original, _, form = name.partition(".")
        job: list[Any] = ["quantize", form, fetch(original)] if form else ["fetch", name]
        run(peers.job(*job, path.with_suffix(".part")))
        path.with_suffix(".part").rename(path)
    return path


def all_nodes(graph: onnx.GraphProto) -> Iterator[onnx.NodeProto]:
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            yield from all_nodes(attribute.g)


def session_of(model: onnx.ModelProto) -> onnxruntime.InferenceSession:
    """With ONNX Runtime's defaults, as a user would run it, but with random operators pinned to their means."""
    for node in all_nodes(model.graph):
        if node.op_type.startswith(RANDOM_OPERATORS):
            pinned = {"scale": 1e-30} if "Normal" in node.op_type else {"low": 0.0, "high": 1e-30}
            kept = [attribute for attribute in node.attribute if attribute.name not in pinned]
            del node.attribute[:]
            node.attribute.extend(kept + [onnx.helper.make_attribute(*item) for item in pinned.items()])
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def feed_for(session: onnxruntime.InferenceSession) -> dict[str, Any]:
    rng, tokens = np.random.default_rng(0), 32
    known = {
        "attention_mask": np.ones((1, tokens), np.int64),
        "token_type_ids": np.zeros((1, tokens), np.int64),
        "pixel_values": rng.normal(size=(1, 3, 224, 224)).astype(np.float32),
        "input_lengths": np.array([tokens], np.int64),
        "scales": np.array([0.667, 1, 0.8], np.float32),
        "style": rng.normal(0, 0.1, (1, 256)).astype(np.float32),
        "speed": np.ones(1, np.float32),
    }
    return {value.name: known.get(value.name, rng.integers(1, 100, (1, tokens))) for value in session.get_inputs()}


def relative_error(wanted: list[Any], found: list[Any]) -> str:
    if [a.shape for a in wanted] != [b.shape for b in found]:
        return "another shape"
    return f"{max(np.abs(a - b).max() / np.abs(a).max() for a, b in zip(wanted, found, strict=True)):.0e}"


def nudged(model: onnx.ModelProto) -> onnx.ModelProto:
    """With the last bit of half its weights flipped, which shows how far rounding alone can move the results."""
    rng = np.random.default_rng(0)
    for weight in model.graph.initializer:
        if weight.data_type == onnx.TensorProto.FLOAT and len(weight.dims) > 1 and weight.raw_data:
            bits = np.frombuffer(weight.raw_data, np.uint32)
            weight.raw_data = (bits ^ (rng.integers(0, 2, bits.size, np.uint32) * (bits << 1 != 0))).tobytes()
    return model


def compare(bench: Bench, name: str) -> Iterator[list[object]]:
    source, target = fetch(name), bench.scratch / "out.onnx"
    commands = {"input": ["cp", source, target], "Graft": bench.opt(source)}
    commands |= {peer: peers.job("optimize", peer, source, target) for peer in ("onnxslim", "onnxsim", "onnxscript")}
    sessions, rows = {}, {}
    for tool, command in commands.items():
        try:
            seconds = run(command, bench.peer_limit).seconds  # type: ignore[arg-type]
            model = onnx.load(target)
            nodes = sum(node.op_type != "Constant" for node in all_nodes(model.graph))
            session = session_of(model)
            results = session.run(None, feed_for(session))
        except Exception as error:  # ONNX Runtime's errors share no base class.
            outcome = (
                str(error) if isinstance(error, TimedOut) else "fails" if isinstance(error, Failed) else "does not run"
            )
            yield [name, tool, outcome, "", "", "", ""]
            continue
        sessions[tool] = session
        rows[tool] = (duration(seconds), nodes, f"{target.stat().st_size / 1e6:.1f}", results)

    # The one thread's own time, and in turns, so that a change in the machine's load falls on all alike.
    latencies: dict[str, list[float]] = {tool: [] for tool in sessions}
    for _ in range(3 * bench.runs):
        for tool, session in sessions.items():
            feed, start = feed_for(session), time.thread_time()
            session.run(None, feed)
            latencies[tool].append(time.thread_time() - start)
    for tool, (seconds_taken, nodes, size, results) in rows.items():
        latency = duration(statistics.median(latencies[tool]))
        if tool == "input":
            session = session_of(nudged(onnx.load(source)))
            seconds_taken, results = "", session.run(None, feed_for(session))
        yield [name, tool, nodes, size, latency, seconds_taken, relative_error(rows["input"][3], results)]


def trained(bench: Bench) -> None:
    """Nodes, file size and ONNX Runtime's latency for five trained models, beside three peers."""
    header = ["model", "optimizer", "nodes", "MB", "latency", "time to optimize", "largest error / largest value"]
    table(header, (row for name in MODELS for row in compare(bench, name)))
    print(peers.versions())
