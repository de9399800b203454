"""Quantizes ResNet-18 with ONNX Runtime's tools, lowers it with npu.rules, and compares the two on photos.

pip install onnx onnxruntime huggingface_hub safetensors pillow
python resnet18.py --output build/resnet18 photo.jpg ...
"""

from __future__ import annotations

import argparse
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from huggingface_hub import hf_hub_download
from onnx import helper, numpy_helper
from onnxruntime import quantization
from PIL import Image
from safetensors.numpy import load_file

INPUTS = 20


def resnet18() -> onnx.ModelProto:
    """timm's weights, in the graph that an exporter writes: each BatchNormalization is part of its Conv."""
    state = load_file(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))
    nodes: list[onnx.NodeProto] = []
    weights = {name: state[name] for name in ("fc.weight", "fc.bias")}

    def node(op: str, *inputs: str, **attributes: Any) -> str:
        name = f"{op}_{len(nodes)}"
        nodes.append(helper.make_node(op, inputs, [name], name, **attributes))
        return name

    def conv(x: str, name: str, norm: str, stride: int = 1) -> str:
        gain = state[f"{norm}.weight"] / np.sqrt(state[f"{norm}.running_var"] + 1e-5)
        w = weights[f"{name}.weight"] = state[f"{name}.weight"] * gain.reshape(-1, 1, 1, 1)
        weights[f"{name}.bias"] = state[f"{norm}.bias"] - state[f"{norm}.running_mean"] * gain
        return node("Conv", x, f"{name}.weight", f"{name}.bias", strides=[stride] * 2, pads=[w.shape[2] // 2] * 4)

    x = node("Relu", conv("image", "conv1", "bn1", 2))
    x = node("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    for block in (f"layer{layer}.{index}" for layer in range(1, 5) for index in range(2)):
        halves = f"{block}.downsample.0.weight" in state
        y = node("Relu", conv(x, f"{block}.conv1", f"{block}.bn1", 2 if halves else 1))
        y = conv(y, f"{block}.conv2", f"{block}.bn2")
        x = node("Relu", node("Add", y, conv(x, f"{block}.downsample.0", f"{block}.downsample.1", 2) if halves else x))
    x = node("Gemm", node("Flatten", node("GlobalAveragePool", x)), "fc.weight", "fc.bias", transB=1)
    graph = helper.make_graph(
        nodes,
        "resnet18",
        [helper.make_tensor_value_info("image", onnx.TensorProto.FLOAT, ["N", 3, 224, 224])],
        [helper.make_tensor_value_info(x, onnx.TensorProto.FLOAT, ["N", 1000])],
        [numpy_helper.from_array(array, name) for name, array in weights.items()],
    )
    return helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", 21)])


def crops(photos: list[Path], seed: int) -> list[dict[str, Any]]:
    random, feeds = np.random.default_rng(seed), []
    for index in range(INPUTS):
        photo = Image.open(photos[index % len(photos)]).convert("RGB")
        side = int(min(photo.size) * random.uniform(0.7, 1))
        left, top = (int(random.integers(size - side + 1)) for size in photo.size)
        pixels = np.asarray(photo.resize((224, 224), box=(left, top, left + side, top + side))) / 255
        pixels = (pixels - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
        feeds.append({"image": pixels.transpose(2, 0, 1)[None].astype(np.float32)})
    return feeds


class Calibration(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, feeds: list[dict[str, Any]]) -> None:
        self.feeds = iter(feeds)

    def get_next(self) -> dict[str, Any] | None:
        return next(self.feeds, None)


def quantize(model: onnx.ModelProto, feeds: list[dict[str, Any]], path: Path) -> None:
    """The last block's weights get 4 bits, and the others 8."""
    narrow = [{"quant_type": quantization.QuantType.QInt4, "axis": 0, "symmetric": True}]
    overrides = {f"layer4.1.conv{index}.weight": narrow for index in (1, 2)}
    quantization.quantize_static(
        model,
        path,
        Calibration(feeds),
        per_channel=True,
        activation_type=quantization.QuantType.QUInt8,
        op_types_to_quantize=sorted({node.op_type for node in model.graph.node}),
        extra_options={"TensorQuantOverrides": overrides, "QDQKeepRemovableActivations": True},
    )


def logits(path: Path, feeds: list[dict[str, Any]], *, as_written: bool) -> Any:
    """Unless it runs a QDQ model as written, in floats, ONNX Runtime turns it into integer operators of its own."""
    options = onnxruntime.SessionOptions()
    if as_written:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(path, options)
    return np.concatenate([session.run(None, feed)[0] for feed in feeds])


def compare(label: str, before: Any, after: Any) -> bool:
    agreed = int((before.argmax(1) == after.argmax(1)).sum())
    print(f"{label}: same top class on {agreed} of {INPUTS}; logits differ by {np.abs(before - after).max():.3f}")
    return agreed == INPUTS


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("photos", nargs="+", type=Path)
    parser.add_argument("--output", type=Path, required=True, help="a folder for the two models")
    parser.add_argument("--lanes", type=int, default=16)
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True, exist_ok=True)
    qdq, lowered = arguments.output / "qdq.onnx", arguments.output / "npu.onnx"

    quantize(resnet18(), crops(arguments.photos, seed=0), qdq)
    flags = ["--rules", str(Path(__file__).with_name("npu.rules")), "-D", f"lanes={arguments.lanes}"]
    subprocess.run(["graft", "opt", qdq, "-o", lowered, "--emit-functions", *flags], check=True)

    graph = onnx.load(lowered).graph
    constants = {tensor.name for tensor in graph.initializer}
    on_weights = sum(constants.issuperset(filter(None, node.input)) for node in graph.node)
    print(dict(Counter(node.op_type for node in graph.node)))
    print(f"nodes that compute on weights alone: {on_weights}")
    feeds = crops(arguments.photos, seed=1)
    results = logits(lowered, feeds, as_written=True)
    agrees = compare("QDQ model, as ONNX Runtime runs it", logits(qdq, feeds, as_written=False), results)
    compare("QDQ model, in floats", logits(qdq, feeds, as_written=True), results)
    return 0 if on_weights == 0 and agrees else 1


if __name__ == "__main__":
    sys.exit(main())
