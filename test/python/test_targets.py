import graft
import pytest

DENSE = """<ir_version: 8, opset_import: ["" : 18]>
g (float[2,3] a, float[3,4] b, float[4] c) => (float[2,4] y) { y = Gemm(a, b, c) }"""


def operators_of(model):
    return [node.op_type for node in model.to_proto().graph.node]


def test_without_lowers_an_operator():
    model = graft.Model.parse('<ir_version: 8, opset_import: ["" : 18]> g (float[3] x) => (float[3] y) { y = Neg(x) }')
    assert operators_of(graft.optimize(model, without=["Neg", "Sub"], verify=True)) == ["Mul"]


def test_a_refusal_is_an_error_unless_partial(tmp_path):
    target = tmp_path / "tiny.rules"
    target.write_text("target tiny { allow Relu }")
    with pytest.raises(graft.Error, match="Gemm is not allowed"):
        graft.optimize(graft.Model.parse(DENSE), target=target)
    with pytest.warns(match="does not take 1 node"):
        assert operators_of(graft.optimize(graft.Model.parse(DENSE), target=target, partial=True)) == ["Gemm"]
