"""The shapes that Graft infers for ONNX Runtime's own operators are those that its kernels give."""

import re
import subprocess
from pathlib import Path

import numpy as np
import onnx
import onnx.parser
import pytest
from conftest import BUILD, Runnable

SIZES = [{"B": 1, "S": 3, "P": 2, "L": 5, "H": 7}, {"B": 2, "S": 1, "P": 4, "L": 2, "H": 6}]
CONSTANTS = "float s = {0.5}, uint8 z = {1}, int8 i = {0}"
GROUPED = "GroupQueryAttention<num_heads = 4, kv_num_heads = 2>"
CACHES = "float[B,2,P,8] pk, float[B,2,P,8] pv, int32[B] last"
# The number of tokens so far, as exporters compute it from a mask.
TOTAL = "t = Concat<axis = 1>(old, new) n = Shape<start = 1>(t) total = Cast<to = 6>(n)"
MASKS = "float[B,P] old, float[B,S] new"

# The inputs, and nodes of which the last is the subject. Every dim of its results must be inferred.
CASES = [
    ("float[B,S,4] x", "y = ms.Gelu(x)"),
    ("float[B,S,4] x", "y = ms.QuickGelu<alpha = 1.0>(x)"),
    ("float[B,S,4] x, float[4] b", "y = ms.FastGelu(x, b)"),
    ("float[B,S,4] x, float[4] b", "y = ms.BiasGelu(x, b)"),
    ("float[B,S,4] x, float[4] g", "y = SimplifiedLayerNormalization<axis = -1>(x, g)"),
    ("float[B,S,4] x, float[4] g", "y = LayerNormalization(x, g, g)"),
    ("float[B,S,4] x, float[S,4] k, float[4] g", 'y, "", "", sum = ms.SkipLayerNormalization(x, k, g, g, g)'),
    ("float[B,S,4] x, float[4] g", 'y, "", "", sum = ms.SkipSimplifiedLayerNormalization(x, x, g)'),
    (
        "int32[B,S] x, float[9,4] w, float[4] g",
        "y, index, sum = ms.EmbedLayerNormalization(x, x, w, w, w, g, g, x)",
    ),
    (
        "int32[B,S] x, uint8[9,4] w, uint8[4] g",
        "y, index = ms.QEmbedLayerNormalization(x, x, w, w, w, g, g, x, s, s, s, s, s, z, z, z, z, z)",
    ),
    ("float[B,S,4] a, float[4] b", "y = ms.FusedMatMul<alpha = 2.0>(a, b)"),
    ("float[B,1,4,S] a, float[3,L,4] b", "y = ms.FusedMatMul<transA = 1, transB = 1>(a, b)"),
    ("float[S,B,3,4] a, float[B,3,4,L] b", "y = ms.FusedMatMul<transBatchA = 1>(a, b)"),
    (
        "float[4,B,S] a, float[L,B,4] b",
        "y = ms.FusedMatMul<transA = 1, transB = 1, transBatchA = 1, transBatchB = 1>(a, b)",
    ),
    ("float[4,S] a, float[L,4] b", 'y = ms.FusedGemm<transA = 1, transB = 1, activation = "Relu">(a, b)'),
    ("float[B,3,H,8] x, float[4,3,3,3] w", 'y = ms.FusedConv<activation = "Relu", strides = [2, 1]>(x, w)'),
    ("float[B,4,H] x, float[6,2,3] w", 'y = ms.FusedConv<activation = "Tanh", group = 2, pads = [1, 0]>(x, w)'),
    ("float[B,S,8] x, float[8,24] w, float[24] b", "y = ms.Attention<num_heads = 2>(x, w, b)"),
    (
        "float[B,S,8] x, float[8,20] w, float[20] b",
        "y = ms.Attention<num_heads = 2, qkv_hidden_sizes = [4, 4, 12]>(x, w, b)",
    ),
    (
        "float[B,S,6] x, float[6,24] w, float[24] b, float[2,B,2,P,4] past",
        'y, present = ms.Attention<num_heads = 2, unidirectional = 1>(x, w, b, "", past)',
    ),
    (
        "uint8[B,S,8] x, uint8[8,24] w, float[24] b, float[2,B,2,P,4] past",
        'y, present = ms.QAttention<num_heads = 2>(x, w, b, s, s, "", z, z, past)',
    ),
    ("float[B,S,8] q, float[B,L,8] k, float[B,L,12] v", "y = ms.MultiHeadAttention<num_heads = 2>(q, k, v)"),
    ("float[B,S,8] q, float[B,2,L,4] k", "y = ms.MultiHeadAttention<num_heads = 2>(q, k, k)"),
    (
        "float[B,S,8] q, float[B,2,P,4] past",
        'y, nk, nv = ms.MultiHeadAttention<num_heads = 2>(q, q, q, "", "", "", past, past)',
    ),
    (
        f"float[B,S,32] q, float[B,S,16] k, {CACHES}, {MASKS}",
        f"{TOTAL} y, nk, nv = ms.{GROUPED}(q, k, k, pk, pv, last, total)",
    ),
    (f"float[B,S,64] q, {CACHES}, {MASKS}", f'{TOTAL} y, nk, nv = ms.{GROUPED}(q, "", "", pk, pv, last, total)'),
    (
        f"float[B,S,64] q, float[B,2,16,8] buffer, int32[B] last, {MASKS}",
        f'{TOTAL} y, nk, nv = ms.{GROUPED}(q, "", "", buffer, buffer, last, total)',
    ),
    ("float[B,S,16] x, int64[B,S] p, float[9,4] c", "y = ms.RotaryEmbedding(x, p, c, c)"),
    ("float[B,2,S,8] x, int64[B,S] p, float[9,4] c", "y = ms.RotaryEmbedding<interleaved = 1>(x, p, c, c)"),
    (
        "float[B,S,32] x, uint8[6,2,8] w, float[12] f",
        "y = ms.MatMulNBits<K = 32, N = 6, bits = 4, block_size = 16>(x, w, f)",
    ),
    (
        "float[B,S,32] x, uint8[96] w, float[12] f",
        "y = ms.MatMulBnb4<K = 32, N = 6, block_size = 16, quant_type = 1>(x, w, f)",
    ),
    ("uint8[9,16] w, int64[B,S] x, float[9,2] f", "y = ms.GatherBlockQuantized<block_size = 16>(w, x, f)"),
    ("uint8[9,16] w, int64[B,S] x, float[9,1] f", "y = ms.GatherBlockQuantized<block_size = 16, bits = 8>(w, x, f)"),
    (
        "int4[32,9] w, int64[B,S] x, float16[2,9] f",
        "y = ms.GatherBlockQuantized<block_size = 16, gather_axis = 1, quantize_axis = 0>(w, x, f)",
    ),
    ("float[B,S,4] a, uint8[4,L] b", "y = ms.DynamicQuantizeMatMul(a, b, s, z)"),
    ("uint8[B,S,4] a, int8[4,L] b", "y = ms.MatMulIntegerToFloat(a, b, s, s, z, i)"),
    (
        "float[S,B,4] x, uint8[1,4,12] w, uint8[1,3,12] r, float[1] f, uint8[1] p",
        'y, h, c = ms.DynamicQuantizeLSTM<hidden_size = 3>(x, w, r, "", "", "", "", "", f, p, f, p)',
    ),
    ("uint8[S,4] a, uint8[L,4] b", "y = ms.QGemm<transB = 1>(a, s, z, b, s, z)"),
    ("uint8[4,S] a, uint8[4,L] b", 'y = ms.QGemm<transA = 1>(a, s, z, b, s, z, "", s, z)'),
    ("uint8[B,1,4] a, uint8[S,1] b", "y = ms.QLinearAdd(a, s, z, b, s, z, s, z)"),
    ("int8[4] a, int8[S,1] b", "y = ms.QLinearMul(a, s, i, b, s, i, s, i)"),
    ("bool[B,1,1] c, uint8[S,1] a, uint8[4] b", "y = ms.QLinearWhere(c, a, s, z, b, s, z, s, z)"),
    ("uint8[B,S] a, uint8[B,L] b", "y = ms.QLinearConcat<axis = -1>(s, z, a, s, z, b, s, z)"),
    ("uint8[B,S] x", "y = ms.QLinearSigmoid(x, s, z, s, z)"),
    ("uint8[B,S] x", "y = ms.QLinearLeakyRelu(x, s, z, s, z)"),
    ("uint8[B,4] x", "y = ms.QLinearSoftmax<opset = 13>(x, s, z, s, z)"),
    ("uint8[B,3,H,5] x", "y = ms.QLinearGlobalAveragePool(x, s, z, s, z)"),
    ("uint8[B,H,5,3] x", "y = ms.QLinearGlobalAveragePool<channels_last = 1>(x, s, z, s, z)"),
    (
        "uint8[B,3,H,5] x",
        "y = ms.QLinearAveragePool<kernel_shape = [2, 2], strides = [2, 2], ceil_mode = 1>(x, s, z, s, z)",
    ),
    ("uint8[B,H,5,3] x", "y = ms.QLinearAveragePool<kernel_shape = [3, 2], channels_last = 1>(x, s, z, s, z)"),
    ("uint8[B,H,5,3] x, uint8[4,3,3,2] w", "y = ms.QLinearConv<channels_last = 1>(x, s, z, w, s, z, s, z)"),
    ("float[B,S] x", "y = ms.QuantizeLinear(x, s, i)"),
    ("uint8[B,S] x", "y = ms.DequantizeLinear(x, s, z)"),
]


def model_of(inputs, nodes, version=1):
    model = onnx.parser.parse_model(
        f'<ir_version: 10, opset_import: ["" : 16, "com.microsoft" : {version}]> g ({inputs}) => () <{CONSTANTS}>'
        f"{{ {nodes.replace('ms.', 'com.microsoft.')} }}"
    )
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in model.graph.node[-1].output if name)
    # NumPy has no 4-bit type to feed.
    for value in list(model.graph.input):
        if value.type.tensor_type.elem_type == onnx.TensorProto.INT4:
            dims = shape_of(value, {})
            model.graph.initializer.add(
                name=value.name, data_type=onnx.TensorProto.INT4, dims=dims, raw_data=bytes(int(np.prod(dims)) // 2)
            )
            model.graph.input.remove(value)
    return model


def shape_of(value, sizes):
    return [
        eval(dim.dim_param, {}, sizes) if dim.dim_param else dim.dim_value for dim in value.type.tensor_type.shape.dim
    ]


def dtype_of(value):
    return onnx.helper.tensor_dtype_to_np_dtype(value.type.tensor_type.elem_type)


def infer(model, folder):
    onnx.save(model, folder / "in.onnx")
    subprocess.run([BUILD / "bin" / "graft", "shapes", folder / "in.onnx", "-o", folder / "out.onnx"], check=True)
    return onnx.load(folder / "out.onnx").graph.output


@pytest.mark.parametrize(("inputs", "nodes"), CASES)
def test_shapes_are_the_kernels(inputs, nodes, tmp_path):
    model = model_of(inputs, nodes)
    inferred = infer(model, tmp_path)
    runnable = Runnable(tmp_path / "in.onnx")
    for sizes in SIZES:
        feed = {value.name: np.ones(shape_of(value, sizes), dtype_of(value)) for value in model.graph.input}
        if "last" in feed:
            feed["last"] *= sizes["P"] + sizes["S"] - 1
        actual = [(result.dtype, list(result.shape)) for result in runnable(**feed)]
        assert [(dtype_of(value), shape_of(value, sizes)) for value in inferred] == actual


def test_each_record_has_a_case():
    sources = (Path(__file__).parents[2] / "runtime" / "ops" / "onnxruntime").glob("*.cpp")
    records = {name for source in sources for name in re.findall(r'contrib\(\s*"(\w+)"', source.read_text())}
    # ONNX Runtime has no kernel for this one, so a golden test covers it.
    assert records - {"QLinearReduceMean"} == {model_of(*case).graph.node[-1].op_type for case in CASES}


@pytest.mark.parametrize(
    ("node", "version"), [("y = ms.Gelu<later = 1>(x)", 1), ("y = ms.Gelu(x, x)", 1), ("y = ms.Gelu(x)", 2)]
)
def test_a_later_form_stays_opaque(node, version, tmp_path):
    (result,) = infer(model_of("float[B] x", node, version), tmp_path)
    assert not result.type.tensor_type.HasField("shape")
