"""Checks that two models are valid and have the same initializers."""

import sys

import onnx


def weights(path):
    onnx.checker.check_model(path)
    return {t.name: onnx.numpy_helper.to_array(t).tobytes() for t in onnx.load(path).graph.initializer}


first, second = map(weights, sys.argv[1:])
assert first and first == second
