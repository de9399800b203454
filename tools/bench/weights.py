"""Large weights, beside a plain copy."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper

from bench.measure import Bench, Command, Usage, duration, in_turns, run, table
from bench.trained import fetch

WIDTH, LAYERS = 4096, 120


def write_layers(bench: Bench, transposed: bool) -> Path:
    """8 GB of external data in 64 MB matrices. `transposed` puts a Transpose and a scale on each."""
    data, size = bench.scratch / "layers.data", WIDTH * WIDTH * 4
    if not data.exists():
        block = np.random.default_rng(0).random(WIDTH * WIDTH, np.float32)
        with data.open("wb") as file:
            for layer in range(LAYERS):
                (block + layer).tofile(file)
    nodes, weights = [], [helper.make_tensor("scale", TensorProto.FLOAT, [], [0.5])]
    for layer in range(LAYERS):
        weight = TensorProto(name=f"w{layer}", data_type=TensorProto.FLOAT, dims=[WIDTH, WIDTH])
        weight.data_location = TensorProto.EXTERNAL
        for key, value in {"location": data.name, "offset": layer * size, "length": size}.items():
            weight.external_data.add(key=key, value=str(value))
        weights.append(weight)
        if transposed:
            nodes += [helper.make_node("Transpose", [weight.name], [f"t{layer}"])]
            nodes += [helper.make_node("Mul", [f"t{layer}", "scale"], [f"s{layer}"])]
        nodes += [helper.make_node("MatMul", [f"x{layer}", f"s{layer}" if transposed else weight.name], [f"p{layer}"])]
        nodes += [helper.make_node("Relu", [f"p{layer}"], [f"x{layer + 1}"])]
    ends = [helper.make_tensor_value_info(f"x{i}", TensorProto.FLOAT, ["n", WIDTH]) for i in (0, LAYERS)]
    graph = helper.make_graph(nodes, "layers", ends[:1], ends[1:], weights)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=10)
    (bench.scratch / "layers.onnx").write_bytes(onnx.ModelProto.SerializeToString(model))
    return bench.scratch / "layers.onnx"


def weights(bench: Bench) -> None:
    """BERT-base and an 8 GB model, beside `cp`. Neither syncs a new file. Needs 17 GB of disk."""

    def run_afresh(command: Command) -> Usage:
        """Freeing the last result's blocks, and writing back the input, are not the command's work."""
        for written in bench.scratch.glob("out.*"):
            written.unlink()
        os.sync()
        return run(command)

    def row(label: str, model: Path, data: Path, *flags: str) -> list[object]:
        commands: list[Command] = [["cp", data, bench.scratch / "out.onnx"], bench.opt(model, *flags)]
        copy, own = in_turns(commands, bench.runs, run_afresh)
        size, ratio = f"{data.stat().st_size / 1e6:.0f}", f"{own.seconds / copy.seconds:.2f}"
        return [label, size, duration(copy.seconds), duration(own.seconds), ratio, f"{own.megabytes:.0f}"]

    def rows() -> Iterator[list[object]]:
        yield row("BERT-base, weights embedded", fetch("bert-base"), fetch("bert-base"))
        yield row("external data", write_layers(bench, False), bench.scratch / "layers.data")
        yield row("to float16", write_layers(bench, False), bench.scratch / "layers.data", "--dtype", "float16")
        yield row("every weight transposed and scaled", write_layers(bench, True), bench.scratch / "layers.data")

    table(["model", "MB", "cp", "graft opt", "ratio", "peak MB"], rows())
