"""These tests run what `graft opt` writes on the ONNX Runtime of the Python that runs them."""

import os
import subprocess
from pathlib import Path

import onnx
import onnx.parser
import onnxruntime
import pytest

BUILD = Path(os.environ.get("GRAFT_BUILD", Path(__file__).resolve().parents[2] / "build"))


class Runnable:
    def __init__(self, path):
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(path, options)
        self.operators = [node.op_type for node in onnx.load(path).graph.node]

    def __call__(self, **feed):
        return self.session.run(None, feed)


@pytest.fixture
def optimize(tmp_path):
    """Gives a model, written as text or not, and what `graft opt` makes of it."""

    def both(model, flags=""):
        before, after = tmp_path / "before.onnx", tmp_path / "after.onnx"
        onnx.save(onnx.parser.parse_model(model) if isinstance(model, str) else model, before)
        subprocess.run([BUILD / "bin" / "graft", "opt", before, "-o", after, "-q", *flags.split()], check=True)
        return Runnable(before), Runnable(after)

    return both
