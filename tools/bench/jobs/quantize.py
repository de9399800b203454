"""quantize.py int8|int4 IN OUT: ONNX Runtime's dynamic quantizer, or the one that builds MatMulNBits."""

import sys

import onnx
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

if __name__ == "__main__":
    kind, source, target = sys.argv[1:]
    if kind == "int8":
        quantize_dynamic(source, target)
    else:
        quantizer = MatMulNBitsQuantizer(onnx.load(source), block_size=32, is_symmetric=True)
        quantizer.process()
        onnx.save(quantizer.model.model, target)
