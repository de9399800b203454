"""to_float16.py PEER IN OUT: converts with a peer's defaults, behind float inputs and outputs where it can."""

import sys

import onnx


def convert(peer: str, model: onnx.ModelProto) -> onnx.ModelProto:
    if peer == "onnxslim":
        import onnxslim

        converted: onnx.ModelProto = onnxslim.slim(model, dtype="fp16")
        return converted
    if peer == "onnxconverter-common":
        from onnxconverter_common.float16 import convert_float_to_float16
    else:
        from onnxruntime.transformers.float16 import convert_float_to_float16
    converted = convert_float_to_float16(model, keep_io_types=True)
    return converted


if __name__ == "__main__":
    onnx.save(convert(sys.argv[1], onnx.load(sys.argv[2])), sys.argv[3])
