"""The orders in which docs/targets.md combines `--target onnxruntime` with ONNX Runtime's quantizers."""

import numpy as np
import onnx
import onnxruntime
import pytest
from conftest import Runnable
from decoder import LAYERS, Decoder, feed

# Only the newest environment has what the quantizers need.
pytest.importorskip("onnx_ir")
quantization = pytest.importorskip("onnxruntime.quantization")
by_blocks = pytest.importorskip("onnxruntime.quantization.matmul_nbits_quantizer")

TARGET = "--target onnxruntime"
INPUTS = feed(tokens=3, past=2)


def to_bytes(source, target):
    quantization.quantize_dynamic(source, target, op_types_to_quantize=["MatMul", "Gather"])


def to_nibbles(source, target):
    quantizer = by_blocks.MatMulNBitsQuantizer(onnx.load(source), block_size=16, is_symmetric=True)
    quantizer.process()
    onnx.save(quantizer.model.model, target)


QUANTIZERS = pytest.mark.parametrize("quantize, product", [(to_bytes, "MatMulInteger"), (to_nibbles, "MatMulNBits")])


def decoder():
    return Decoder(True, "total", ["past"] * 4).model


@QUANTIZERS
def test_graft_first(optimize, tmp_path, quantize, product):
    before, _ = optimize(decoder(), TARGET)
    quantize(tmp_path / "after.onnx", tmp_path / "quantized.onnx")
    quantized = Runnable(tmp_path / "quantized.onnx")
    assert product in quantized.operators and quantized.operators.count("Attention") == LAYERS
    logits = onnxruntime.InferenceSession(tmp_path / "quantized.onnx").run(None, INPUTS)[0]
    assert np.corrcoef(logits.ravel(), before(**INPUTS)[0].ravel())[0, 1] > 0.9


@QUANTIZERS
def test_quantizer_first(optimize, tmp_path, quantize, product):
    onnx.save(decoder(), tmp_path / "float.onnx")
    quantize(tmp_path / "float.onnx", tmp_path / "quantized.onnx")
    before, after = optimize(onnx.load(tmp_path / "quantized.onnx"), TARGET)
    assert product in after.operators
    np.testing.assert_allclose(after(**INPUTS)[0], before(**INPUTS)[0], atol=0.05)
