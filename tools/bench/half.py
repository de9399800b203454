"""Models in float16, beside other converters."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime

from bench import peers
from bench.measure import Bench, Command, Failed, duration, run, table
from bench.trained import all_nodes, relative_error

PEERS = ["onnxconverter-common", "onnxruntime", "onnxslim"]


def force_rounding(graph: onnx.GraphProto) -> None:
    """On a CPU, ONNX Runtime hands float16 from node to node as float, except through two Identities."""
    nodes = []
    for node in graph.node:
        nodes.append(node)
        for index, name in enumerate(node.output):
            if name and node.op_type != "Constant":
                node.output[index] = f"{name}.0"
                nodes.append(onnx.helper.make_node("Identity", [f"{name}.0"], [f"{name}.1"]))
                nodes.append(onnx.helper.make_node("Identity", [f"{name}.1"], [name]))
    del graph.node[:]
    graph.node.extend(nodes)


def first_output(model: onnx.ModelProto, feed: dict[str, Any]) -> Any:
    """Without the positions that are padding."""
    force_rounding(model.graph)
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(model.SerializeToString(), options)
    halves = {value.name for value in session.get_inputs() if value.type == "tensor(float16)"}
    result = session.run(None, {name: a.astype(np.float16) if name in halves else a for name, a in feed.items()})[0]
    if not np.isfinite(result).all():
        return np.full(result.shape, np.nan)
    return result[feed["attention_mask"][:, -result.shape[1] :] == 1] if "attention_mask" in feed else result


def compare(bench: Bench, source: Path) -> Iterator[list[object]]:
    target, feed = bench.scratch / "out.onnx", dict(np.load(source.with_suffix(".npz")))
    wanted = first_output(onnx.load(source), feed)
    commands: dict[str, Command] = {"Graft": bench.opt(source, "--dtype", "float16")}
    commands |= {peer: peers.job("to_float16", peer, source, target) for peer in PEERS}
    for tool, command in commands.items():
        try:
            seconds = run(command, bench.peer_limit).seconds
        except Failed as failure:
            yield [source.stem, tool, str(failure).splitlines()[-1], "", "", ""]
            continue
        model = onnx.load(target)
        casts = sum(node.op_type == "Cast" for node in all_nodes(model.graph))
        try:
            found = first_output(model, feed)
            error = relative_error([wanted], [found]) if np.isfinite(found).all() else "not finite"
        except Exception:  # ONNX Runtime's errors share no base class.
            error = "does not run"
        yield [source.stem, tool, error, casts, f"{target.stat().st_size / 1e6:.1f}", duration(seconds)]


def half(bench: Bench) -> None:
    """Error, Casts and size in float16, for each NAME.onnx in --models that has inputs in NAME.npz."""
    sources = [path for path in sorted(bench.models.glob("*.onnx")) if path.with_suffix(".npz").exists()]
    header = ["model", "converter", "largest error / largest value", "Casts", "MB", "time"]
    table(header, (row for source in sources for row in compare(bench, source)))
