"""Releases of ONNX Runtime differ on a query whose keys are all masked. What Graft writes must not."""

import numpy as np
import pytest

HEADER = '<ir_version: 10, opset_import: ["": 23]>'
LOWEST = np.finfo(np.float32).min
# With these keys the scores are 0 and 1, so a query that sees both gets WEIGHTED.
OPERANDS = {"q": np.ones((1, 4, 1), "f"), "k": np.array([[[0], [1]]], "f"), "v": np.array([[[1], [3]]], "f")}
WEIGHTED = (1 + 3 * np.e) / (1 + np.e)
ROWS = np.array([[LOWEST, LOWEST], [LOWEST, -np.inf], [-np.inf, -np.inf], [0, 0]], "f")


def model(body, mask="float[4,2]"):
    operands = f"float[1,4,1] q, float[1,2,1] k, float[1,2,1] v, {mask} mask"
    return f"{HEADER} g ({operands}) => (float[1,4,1] y) <float zero = {{0}}> {{ {body} }}"


@pytest.mark.parametrize(
    "flags, operator", [("", "Attention"), ("--enable ort", "MultiHeadAttention"), ("--enable decompose", "Softmax")]
)
@pytest.mark.parametrize("zeroes_nan", [False, True])
def test_a_softmax_keeps_its_result(optimize, flags, operator, zeroes_nan):
    weights = "n = IsNaN(p) w = Where(n, zero, p)" if zeroes_nan else "w = Identity(p)"
    scores = "t = Transpose<perm = [0, 2, 1]>(k) s = MatMul(q, t) m = Add(s, mask) p = Softmax(m)"
    _, after = optimize(model(f"{scores} {weights} y = MatMul(w, v)"), flags)
    assert operator in after.operators
    y = after(**OPERANDS, mask=ROWS)[0].ravel()
    if not zeroes_nan and np.isnan(y[2]):
        y[2] = 0
    np.testing.assert_allclose(y, [2, 1, 0, WEIGHTED], rtol=1e-6)


@pytest.mark.parametrize(
    "flags, mask, is_causal, want",
    [
        ("decompose", ROWS, 0, [0, 0, 0, WEIGHTED]),
        ("decompose", ROWS == 0, 0, [0, 0, 0, WEIGHTED]),
        ("decompose", np.array([[False, True]] * 4), 1, [0, 3, 3, 3]),
        ("ort", ROWS, 0, [0, 0, 0, WEIGHTED]),
    ],
)
def test_attention_gives_zeros(optimize, flags, mask, is_causal, want):
    body = f"y = Attention<q_num_heads = 1, kv_num_heads = 1, is_causal = {is_causal}>(q, k, v, mask)"
    _, after = optimize(model(body, "bool[4,2]" if mask.dtype == bool else "float[4,2]"), f"--enable {flags}")
    assert "Attention" not in after.operators
    np.testing.assert_allclose(after(**OPERANDS, mask=mask)[0].ravel(), want, rtol=1e-6)


@pytest.mark.parametrize("flags", ["decompose", "ort"])
def test_one_head_alone_may_be_masked(optimize, flags):
    _, after = optimize(
        f"""{HEADER} g (float[1,1,2] x, float[1,2,1,1] mask) => (float[1,1,2] y) {{
              y = Attention<q_num_heads = 2, kv_num_heads = 2>(x, x, x, mask)
            }}""",
        f"--enable {flags}",
    )
    assert "Attention" not in after.operators
    [y] = after(x=np.array([[[5, 7]]], "f"), mask=np.array([-np.inf, 0], "f").reshape(1, 2, 1, 1))
    np.testing.assert_allclose(y.ravel(), [0, 7])


@pytest.mark.parametrize("batch, queries, keys", [(0, 2, 2), (1, 0, 2), (1, 2, 0)])
def test_attention_that_ran_on_nothing_still_does(optimize, batch, queries, keys):
    before, after = optimize(
        f"""{HEADER} g (float[B,2,S,4] q, float[B,2,4,T] k, float[B,2,T,4] v) => (float[B,2,S,4] y) {{
              s = MatMul(q, k) w = Softmax(s) y = MatMul(w, v)
            }}"""
    )
    shapes = {"q": (queries, 4), "k": (4, keys), "v": (keys, 4)}
    inputs = {name: np.ones((batch, 2, *shape), "f") for name, shape in shapes.items()}
    np.testing.assert_array_equal(after(**inputs)[0], before(**inputs)[0])
