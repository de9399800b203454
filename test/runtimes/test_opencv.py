"""What Graft writes for the target `opencv4` runs in OpenCV, and computes what ONNX Runtime does from the input.

GRAFT_OPENCV_SEEDS=50 tries more random models, as after a change to the target.
"""

import multiprocessing
import os
import subprocess
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import onnx
import onnx.parser
import pytest
from conftest import BUILD
from onnx import helper
from random_models import FORMS, random_model, run_reference

cv2 = pytest.importorskip("cv2")

SEEDS = int(os.environ.get("GRAFT_OPENCV_SEEDS", 2))
LITTER = np.full((2, 700), 7.5, np.float32)


def with_used_buffers(model):
    """OpenCV reuses buffers, with their contents and strides. So other nodes go first, and leave large ones behind."""
    sums = [helper.make_node("Add", ["litter", "litter"], [f"litter{i}"]) for i in range(12)]
    sums.append(helper.make_node("Max", [node.output[0] for node in sums], ["most_litter"]))
    graph = helper.make_graph(
        [*sums, *model.graph.node],
        "g",
        [*model.graph.input, helper.make_tensor_value_info("litter", onnx.TensorProto.FLOAT, LITTER.shape)],
        [*model.graph.output, helper.make_tensor_value_info("most_litter", onnx.TensorProto.FLOAT, LITTER.shape)],
        model.graph.initializer,
    )
    model.graph.CopyFrom(graph)
    return model


def forward(path, feed, outputs):
    net = cv2.dnn.readNetFromONNX(np.frombuffer(with_used_buffers(onnx.load(path)).SerializeToString(), np.uint8))
    net.setInput(LITTER, "litter")
    for name, array in feed.items():
        net.setInput(array.astype(np.float32), name)
    return net.forward(outputs)


def run_in_opencv(path, feed, outputs):
    """OpenCV may crash, so it gets a process of its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        return pool.submit(forward, path, feed, outputs).result()


def is_accepted(folder, model, feed, wanted):
    """Whether Graft writes a model for OpenCV. If it does, that model must give the wanted results."""
    before, after = folder / "before.onnx", folder / "after.onnx"
    onnx.save(model, before)
    command = [BUILD / "bin" / "graft", "opt", before, "-o", after, "--target", "opencv4"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        assert done.returncode == 1 and "target 'opencv4' does not take" in done.stderr, done.stderr
        return False
    for want, got in zip(wanted.values(), run_in_opencv(after, feed, list(wanted)), strict=True):
        numbers = want.astype(np.float32).ravel()
        np.testing.assert_allclose(got.ravel(), numbers, 1e-4, 1e-4 * max(1, np.abs(numbers).max()))
    return True


CONSTANTS = f"""float half = {{0.5}}, float one = {{1}}, float root = {{1.4142135}}, float[1,3] row = {{1, 2, 3}},
  int64[2] zeros = {{0, 0}}, float[2,1,1,1] point = {{2, 3}}, float[2,1,3,3] taps = {{{", ".join(["1"] * 18)}}},
  float[1,1,3] line = {{1, 2, 3}}"""
# OpenCV crashes on each of these as it is written, or gets it wrong.
PITFALLS = {
    "gelu_of_dynamo": ("2,3", "d = Div(x, root) e = Erf(d) a = Add(e, one) h = Mul(half, a) y = Mul(x, h)"),
    "false_softplus": ("2,3", "e = Exp(x) a = Add(half, e) y = Log(a)"),
    "uneven_pads_on_one_axis": ("1,1,5", "y = Conv<pads = [2, 0]>(x, line)"),
    "padded_pointwise": ("1,1,3,3", "y = Conv<pads = [0, 0, 0, 2]>(x, point)"),
    "depthwise_on_one_row": ("1,2,1,20", "y = Conv<group = 2, pads = [1, 1, 1, 1]>(x, taps)"),
    "vector_of_positions": ("3,4", "y = ArgMax<keepdims = 0>(x)"),
    "gather_from_one_row": ("1,3", "a = Add(x, row) y = Gather(a, zeros)"),
    "logic": ("2,3", "a = Less(x, half) b = Less(row, x) y = Or(a, b)"),
}


@pytest.mark.parametrize("name", PITFALLS)
def test_pitfall(tmp_path, name):
    shape, body = PITFALLS[name]
    text = f'<ir_version: 9, opset_import: ["": 20]> g (float[{shape}] x) => () <{CONSTANTS}> {{ {body} }}'
    model = onnx.parser.parse_model(text)
    model.graph.output.append(onnx.shape_inference.infer_shapes(model).graph.value_info[-1])
    feed = {"x": np.random.default_rng(0).normal(size=[int(size) for size in shape.split(",")]).astype(np.float32)}
    assert is_accepted(tmp_path, model, feed, run_reference(model, feed))


def test_single_nodes(tmp_path):
    cases = [(SEEDS * i + n, [operator]) for i, operator in enumerate(FORMS) for n in range(SEEDS)]
    accepted = sum(is_accepted(tmp_path, *random_model(*case)) for case in cases)
    assert accepted > 0.8 * len(cases)


def test_chains(tmp_path):
    seeds = range(20 * SEEDS)
    accepted = sum(is_accepted(tmp_path, *random_model(seed, list(FORMS), length=5)) for seed in seeds)
    assert accepted > 0.5 * len(seeds)
