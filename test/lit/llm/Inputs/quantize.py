"""quantize.py MODEL VERSION tensor|channel|block usual|all STEM: calibrates, and writes STEM.json and STEM.npz.

Weights of MatMuls get the granularity that is asked for. `usual` leaves out the results of nodes that only move
elements, as AIMET does.
"""

import json
import sys

import numpy as np
import onnx
import onnxruntime

BLOCK = 4
MOVES = {"Cast", "Expand", "Identity", "Reshape", "Slice", "Split", "Squeeze", "Transpose", "Unsqueeze"}


def feed_for(model):
    rng = np.random.default_rng(0)
    feed = {}
    for value in model.graph.input:
        tensor = value.type.tensor_type
        shape = [dim.dim_value or 2 for dim in tensor.shape.dim]
        is_float = tensor.elem_type == onnx.TensorProto.FLOAT
        feed[value.name] = rng.normal(size=shape).astype(np.float32) if is_float else rng.integers(0, 2, shape)
    return feed


def activations(model, feed, skipped):
    computed, names = set(feed), []
    for node in model.graph.node:
        if computed.intersection(node.input):
            computed.update(node.output)
            names += [] if node.op_type in skipped else node.output
    del model.graph.output[:]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    results = onnxruntime.InferenceSession(model.SerializeToString(), options).run(names, feed)
    return {n: a for n, a in [*feed.items(), *zip(names, results, strict=True)] if a.dtype == np.float32}


def weights_of(model):
    """The name, the matrix as its MatMul sees it, and whether a Transpose lies between."""
    arrays = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    transposes = {node.output[0]: node.input[0] for node in model.graph.node if node.op_type == "Transpose"}
    for operand in [node.input[1] for node in model.graph.node if node.op_type == "MatMul"]:
        if operand in arrays:
            yield operand, arrays[operand], False
        elif transposes.get(operand) in arrays:
            yield transposes[operand], arrays[transposes[operand]].T, True


def scales_of(array, granularity):
    """A matrix's scales are [channel] or [block, channel]."""
    size = np.abs(array).astype(float)
    if granularity == "tensor":
        return np.array(max(size.max(), 1e-3) / 127)
    if granularity == "channel":
        return size.max(axis=0) / 127
    return size.reshape(-1, BLOCK, size.shape[1]).max(axis=1) / 127


def entry(version, name, scales, is_transposed=False):
    """With `is_transposed`, the tensor is the transpose of the matrix that the scales are for."""
    stored = scales.T if is_transposed else scales
    if version == "0.6.1":
        common = {"dtype": "int", "bitwidth": 8, "is_symmetric": "True", "offset": -128}
        return [{**common, "scale": s, "min": -128 * s, "max": 127 * s} for s in stored.ravel().tolist()]
    blocks = {"block_size": BLOCK} if scales.ndim == 2 else {}
    if version == "1.0.0":
        kind = ["PER_TENSOR", "PER_CHANNEL", "PER_BLOCK"][scales.ndim]
        numbers = {"scale": scales.T.ravel().tolist(), "offset": [-128] * scales.size}
        return {"name": name, "enc_type": kind, "dtype": "INT", "bw": 8, "is_sym": True, **numbers, **blocks}
    axis = {"axis": scales.ndim - 1 if is_transposed else 2 - scales.ndim} if scales.ndim else {}
    return {"name": name, "output_dtype": "int8", "y_scale": stored.tolist(), **axis, **blocks}


def main(path, version, granularity, coverage, stem):
    model = onnx.load(path)
    feed = feed_for(model)
    weights = {
        name: entry(version, name, scales_of(matrix, granularity), is_transposed)
        for name, matrix, is_transposed in weights_of(model)
    }
    results = activations(model, feed, MOVES if coverage == "usual" else set())
    sections = {
        "activation_encodings": {n: entry(version, n, scales_of(a, "tensor")) for n, a in results.items()},
        "param_encodings": weights,
    }
    if version == "1.0.0":
        sections = {key: list(entries.values()) for key, entries in sections.items()}
    elif version == "2.0.0":
        sections = {"encodings": [each for entries in sections.values() for each in entries.values()]}
    with open(stem + ".json", "w") as file:
        json.dump({"version": version, **sections}, file)
    np.savez(stem + ".npz", **feed)


main(*sys.argv[1:])
