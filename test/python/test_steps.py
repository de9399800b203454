import subprocess
import sys

import graft
import numpy as np
import onnx
import pytest
from conftest import BERT, ROOT, model_of

INPUTS = ROOT / "test" / "lit" / "llm" / "Inputs"
LLAMA = INPUTS / "llama-gqa.onnx"
RULES = """
ruleset mine
op com.acme::Gate(x) -> (y) = Mul(x, Sigmoid(x))
rule gate { match Mul(x, Sigmoid(x)) replace com.acme::Gate(x) }
rule wrong { match Abs(x) replace Relu(x) }
"""


@pytest.fixture
def rules(tmp_path):
    (tmp_path / "mine.rules").write_text(RULES)
    return tmp_path / "mine.rules"


def shape_of(value):
    return [dim.dim_param or dim.dim_value for dim in value.type.tensor_type.shape.dim]


def test_optimize_returns_another_model():
    model = graft.Model(BERT)
    result = graft.optimize(model, verify=True)
    assert result.operators().total() < model.operators().total() / 2
    onnx.checker.check_model(result.to_proto(), full_check=True)
    assert graft.optimize(model, opset=23).to_proto().opset_import[0].version == 23


def test_rules_run_alone_or_in_the_pipeline(rules):
    model = model_of("a = Identity(x) s = Sigmoid(a) y = Mul(a, s)")
    assert graft.optimize(model, rules=rules, verify=True).operators() == {"com.acme::Gate": 1}
    assert graft.optimize(model, rules=[rules], passes="mine").operators() == {"Identity": 1, "com.acme::Gate": 1}
    assert "Sigmoid" in graft.optimize(model, rules=rules, skip="gate").operators()
    with pytest.raises(graft.MismatchError):
        graft.optimize(model_of("y = Abs(x)"), rules=rules, verify=True)


@pytest.mark.parametrize("keyword", ["passes", "skip", "enable", "rules", "plugins"])
def test_unknown_names_are_refused(keyword):
    with pytest.raises(graft.Error, match="nonesuch"):
        graft.optimize(model_of("y = Abs(x)"), **{keyword: "nonesuch"})


def test_params(tmp_path):
    rules = tmp_path / "scale.rules"
    rules.write_text(
        "param gain: int = 1\nparam on: bool = false\n"
        "rule scale { match Relu(x: float) where on and gain == 2 replace Max(x, 0) }"
    )
    model = model_of("y = Relu(x)")
    for params, op in ({}, "Relu"), ({"gain": np.int64(2), "on": True}, "Max"):
        result = graft.optimize(model, rules=rules, passes="scale", params=params)
        assert result.to_proto().graph.node[-1].op_type == op
    assert all(graft.check(rules, params={"gain": 2, "on": True}, trials=5))
    for params, message in ({"gain": "2"}, "is of type int"), ({"gains": 2}, "did you mean 'gain'"):
        with pytest.raises(graft.Error, match=message):
            graft.optimize(model, rules=rules, params=params)


def test_every_error_in_the_rules_is_reported(rules):
    rules.write_text("ruleset r\nrule a { match Abz(x) replace x }\nrule b { match Negg(x) replace x }\n")
    with pytest.raises(graft.Error, match=r"(?s)Abz.*\^.*Negg") as raised:
        graft.optimize(BERT, rules=rules)
    assert raised.value.diagnostic.place == f"{rules}:2:16"


@pytest.mark.parametrize(
    ("options", "rows"), [({}, "2*N"), ({"dims": {"N": 3}}, 6), ({"input_shapes": {"x": ["M", 2]}}, "2*M")]
)
def test_infer_shapes(options, rows):
    model = model_of("a = Concat<axis = 0>(x, x) y = Relu(a)", "(float[N,2] x) => (float[?,2] y)")
    (declared,) = graft.infer_shapes(model, **options).to_proto().graph.value_info
    assert shape_of(declared) == [rows, 2]


def test_verify():
    first, second = model_of("y = Abs(x)"), model_of("y = Relu(x)")
    assert graft.verify(first, second, inputs={"x": np.ones((3, 2), "f")}) == {"y": 0}
    assert graft.verify(first, second, inputs=[{"x": np.full((1, 2), -0.5, ">f4")}], atol=1) == {"y": 0.5}
    with pytest.raises(graft.MismatchError, match="'y'"):
        graft.verify(first, second)
    with pytest.raises(graft.Error, match="cannot verify"):
        graft.verify(first, first, inputs={"x": np.ones(5, "i")})


def test_a_crash_of_onnxruntime_is_an_error():
    model = graft.Model.parse(
        '<ir_version: 10, opset_import: ["" : 18]> g (int32[1] a, int32[1] b) => (int32[1] y) { y = Div(a, b) }'
    )
    with pytest.raises(graft.Error, match="cannot verify"):
        graft.verify(model, model, inputs={"a": np.int32([1]), "b": np.int32([0])})


@pytest.mark.parametrize("step", ["resize{seq=1}", "split-heads{permute-kv-cache}"])
def test_a_step_that_changes_the_inputs_is_verified(step):
    result = graft.optimize(LLAMA, passes=step, verify=True)
    with pytest.raises(graft.Error):
        graft.verify(LLAMA, result)


def test_check(rules):
    gate, wrong = graft.check(rules, trials=20)
    assert gate and gate.tested > 0 and (gate.set, gate.rule) == ("mine", "gate")
    assert not wrong and wrong.status == "failed"
    assert "Abs" in graft.Model.parse(wrong.counterexample).operators()
    assert [report.rule for report in graft.check(rules, only="gate", trials=1)] == ["gate"]


def test_prove(rules):
    rules.write_text("ruleset r\nrule twice { match Neg(Neg(x)) replace x }\n")
    (tested,), (proved,) = (graft.check(rules, trials=5, prove=prove) for prove in (False, True))
    assert (tested.proof, tested.proof_notes) == ("none", ())
    assert proved.proof == "any-size" and "up to rank 4" in proved.proof_notes
    assert graft.check(rules, trials=5, prove=True, effort=1)[0].proof_notes == ("the effort ran out at rank 3",)
    with pytest.raises(ValueError, match="needs prove=True"):
        graft.check(rules, effort=5)


@pytest.mark.parametrize("take", ["y[-1:, 0]", ["y[-1:, 0]"]])
def test_take(take):
    (output,) = graft.optimize(model_of("y = Tanh(x)"), take=take, verify=True).to_proto().graph.output
    assert shape_of(output) == [1]


def test_a_fixed_batch_is_freed():
    model = model_of("y = Flatten<axis = 0>(x)", "(float[1,2,3] x) => (float[1,6] y)")
    (output,) = graft.optimize(model, input_shapes={"x": ["batch", 2, 3]}, verify=True).to_proto().graph.output
    assert shape_of(output) == ["batch", 6]


def test_resize():
    inputs = graft.resize(LLAMA, seq=5, context=12, axes={"input_(ids)": ["batch", "seq"]}).to_proto().graph.input
    assert [shape_of(value) for value in inputs[:2]] == [[1, 5], [1, 1, 5, 12]]


def test_split_heads():
    whole, split = graft.Model(LLAMA), graft.split_heads(LLAMA)
    graft.verify(whole, split)
    pairs = graft.split_heads(whole, head_split={4: 2, -1: 1}, permute_kv_cache=True, layout=False)
    assert whole.operators()["Softmax"] < pairs.operators()["Softmax"] < split.operators()["Softmax"]
    assert shape_of(pairs.to_proto().graph.input[-1])[:2] == [2, 1]


def test_adapt_moe(tmp_path):
    path = tmp_path / "mixture.onnxtxt"
    path.write_bytes(subprocess.check_output([sys.executable, INPUTS / "mixture.py", "dense", "4"]))
    subprocess.check_call([sys.executable, INPUTS / "random_weights.py", path])
    graft.verify(path, adapted := graft.adapt_moe(path))
    assert adapted.operators()["Where"] == 4
    with pytest.warns(graft.GraftWarning, match="1 expert instead of 2"):
        assert "Where" not in graft.adapt_moe(path, predicate=False, experts_per_token=1).operators()


def test_dim_names_are_formulas_only_on_request():
    model = graft.Model.parse("""
        <ir_version: 10, opset_import: ["" : 18]>
        g (float[past] cache, float["past + 1"] mask) => (int64[1] y) {
          m = Shape(mask)
          p = Shape(cache)
          y = Sub(m, p)
        }""")
    assert graft.optimize(model).operators()["Shape"] == 2
    assert graft.optimize(model, trust_dim_names=True, verify=True).operators()["Shape"] == 0
    assert "float[4] mask" in graft.optimize(model, dims={"past": 3}).to_text()


def test_a_size_of_zero_gets_a_warning():
    model = graft.Model.parse('<ir_version: 10, opset_import: ["" : 18]> g (float[n,m] x) => (y) { y = Neg(x) }')
    with pytest.warns(graft.GraftWarning, match="only empty tensors"):
        assert "float[n,0] x" in graft.optimize(model, input_shapes={"x": [-1, 0]}).to_text()


def test_every_setting_is_a_keyword(tmp_path):
    model = model_of("a = Neg(x) y = Neg(a)")
    assert "Neg" not in graft.optimize(model, max_fold_growth="unlimited", dump_dir=tmp_path).operators()
    assert list(tmp_path.iterdir())
    assert graft.optimize(model, max_rewrites=0).operators() == {"Neg": 2}
    assert graft.optimize(model, opset=23, passes=[]).operators() == {"Neg": 2}
    with pytest.raises(graft.Error, match="max_rewrites needs a whole number"):
        graft.optimize(model, max_rewrites=-1)
    with pytest.raises(TypeError, match="fastmath"):
        graft.optimize(model, fastmath=True)


def test_the_result_of_passes_must_be_well_typed():
    model = model_of("h = Cast<to = 10>(x) y = Mul(x, h)")
    with pytest.raises(graft.Error, match="ill-typed"):
        graft.optimize(model, passes="cse")
    with pytest.raises(graft.Error, match="ill-typed"):
        model.apply("cse")
    assert model.apply("cse", skip="check-types") == 0
    with pytest.warns(graft.GraftWarning, match="fails whenever it runs"):
        assert graft.infer_shapes(model).operators() == model.operators()
