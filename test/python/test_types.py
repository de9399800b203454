import graft
import numpy as np
import pytest
from conftest import BERT, model_of
from onnx import TensorProto

SCALED = """
    up = Constant<value = float[2,2] {10, 20, 30, 40}>()
    down = Constant<value = float[2,2] {0.01, 0.02, 0.03, 0.04}>()
    h = MatMul(x, up) r = Relu(h) y = MatMul(r, down)
"""


def weight_types(model):
    return {tensor.data_type for tensor in model.to_proto().graph.initializer if len(tensor.dims) == 2}


def test_types_may_be_listed():
    graph = graft.optimize(BERT, dtype=["float16", "int32"], retype_io=True, verify=True).to_proto().graph
    assert {value.type.tensor_type.elem_type for value in graph.input} == {TensorProto.INT32}
    assert {value.type.tensor_type.elem_type for value in graph.output} == {TensorProto.FLOAT16}


def test_keep_float():
    assert weight_types(graft.optimize(model_of(SCALED), dtype="fp16")) == {TensorProto.FLOAT16}
    assert weight_types(graft.optimize(model_of(SCALED), dtype="fp16", keep_float="MatMul")) == {TensorProto.FLOAT}


@pytest.mark.parametrize("size, wanted", [(3, TensorProto.FLOAT16), (3000, TensorProto.FLOAT)])
def test_real_inputs_decide(size, wanted):
    result = graft.optimize(model_of(SCALED), dtype="float16", inputs={"x": np.full((1, 2), size, "f")})
    assert weight_types(result) == {wanted}


def test_a_wrong_type_lists_the_right_ones():
    with pytest.raises(graft.Error, match=r"float16.*bfloat16.*int32"):
        graft.optimize(BERT, dtype="int8")


def assert_survives(body, signature, *feeds):
    """The conversion does not see the inputs; only the comparison does."""
    model = model_of(f"w = Constant<value = float[2,2] {{1, 0, 0, 1}}>() {body}", signature)
    result = graft.optimize(model, passes="lift-constants,convert-types{to=float16}", inputs=feeds)
    assert "float16[2,2]" in result.to_text()


def test_a_padded_query_under_two_masks():
    assert_survives(
        """one = Constant<value = float {1}>() lowest = Constant<value = float {-3.4028235e38}>()
           causal = Constant<value = float[2,2] {0, -3.4028235e38, 0, 0}>()
           hidden = Sub(one, seen) padding = Mul(hidden, lowest) mask = Add(padding, causal)
           scores = MatMul(x, w) masked = Add(scores, mask) y = Softmax(masked)""",
        "(float[2,2] x, float[1,2] seen) => (float[2,2] y)",
        *({"x": np.full((2, 2), -100, "f"), "seen": np.array([seen], "f")} for seen in ([1, 1], [0, 1], [0, 0])),
    )


def test_a_normalization_of_any_size():
    assert_survives(
        """epsilon = Constant<value = float {1e-12}>()
           h = MatMul(x, w) square = Mul(h, h) mean = ReduceMean(square)
           sum = Add(mean, epsilon) root = Sqrt(sum) scaled = Div(h, root) y = MatMul(scaled, w)""",
        "(float[1,2] x) => (float[1,2] y)",
        *({"x": np.array([[size, -size / 2]], "f")} for size in (0, 1, 20000)),
    )


def test_a_far_position():
    assert_survives(
        """frequencies = Constant<value = float[1,2] {1, 0.013}>()
           real = Cast<to = 1>(position) angle = MatMul(real, frequencies) cosine = Cos(angle)
           q = MatMul(x, w) y = Mul(q, cosine)""",
        "(float[1,2] x, int64[1,1] position) => (float[1,2] y)",
        {"x": np.ones((1, 2), "f"), "position": np.array([[100_001]])},
    )


def test_an_overflow_is_noticed():
    with pytest.raises(graft.MismatchError):
        graft.optimize(model_of(SCALED), passes="convert-types{to=float16}", inputs={"x": np.full((1, 2), 3000, "f")})
