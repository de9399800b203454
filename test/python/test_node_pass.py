import graft
import numpy as np
import pytest
from conftest import BERT, model_of


def double_negation(node):
    inner = node.inputs[0].producer if node.op == "Neg" else None
    return inner.inputs[0] if inner and inner.op == "Neg" else None


def test_a_constant_is_read_and_made():
    def add_the_opposite(node):
        if node.op == "Sub" and node.inputs[1].constant is not None:
            return node.make("Add", node.inputs[0], -node.inputs[1].constant)

    original = model_of("c = Constant<value = float[2] {1, 2}>() a = Sub(x, c) y = Sub(a, x)")
    model = original.copy()
    assert model.apply(add_the_opposite) == 1
    assert model.operators() == {"Add": 1, "Sub": 1}
    assert graft.verify(original, model) == {"y": 0}


def test_what_a_node_shows():
    seen = []

    def look(node):
        x, y = node.inputs[0], node.outputs[0]
        assert y.producer == node != x.producer
        seen.append((node.op, node.attributes, x.name, x.use_count, x.constant, y.dtype, y.shape, x == node.inputs[-1]))

    model = model_of("a = Concat<axis = 0>(x, x) y = Softmax(a)", "(float[N,2] x) => (float[?,2] y)")
    assert model.apply(look) == 0
    assert seen == [
        ("Concat", {"axis": 0}, "x", 2, None, np.float32, ("2*N", 2), True),
        ("Softmax", {"axis": -1}, "a", 1, None, np.float32, ("2*N", 2), True),
    ]


def test_every_node_can_be_made_anew():
    def remake(node):
        return node.make_many(node.op, len(node.outputs), *node.inputs, **node.attributes)

    model = graft.Model(BERT)
    assert model.apply(remake) > 100
    graft.verify(BERT, model)


def test_omitted_inputs_and_numbers_as_attributes():
    def expand(node):
        low = node.make("LeakyRelu", *node.inputs, alpha=0)
        return node.make("Clip", low, None, np.float32(np.inf))

    model = model_of("y = Relu(x)")
    assert model.apply(expand) == 1
    graft.verify(model_of("y = Relu(x)"), model)


def test_another_domain_is_imported():
    model = model_of("y = Relu(x)")
    assert model.apply(lambda node: node.make("com.acme::Relu", *node.inputs, mode="fast", tiles=(1, 2))) == 1
    assert [opset.domain for opset in model.to_proto().opset_import] == ["", "com.acme"]


def test_subgraphs_are_visited():
    branch = "b () => (float[N,2] r) { a = Neg(x) n = Neg(a) r = Relu(n) }"
    body = f"y = If<then_branch = {branch}, else_branch = {branch}>(c)"
    model = model_of(body, "(bool c, float[N,2] x) => (float[N,2] y)")
    assert model.apply(double_negation) == 2 and "Neg" not in model.to_text()


def test_unsafe_answers_do_not_count(with_encodings):
    model = model_of("a = Neg(x) b = Neg(a) y = Relu(b)")
    assert model.apply(lambda node: node.outputs[0]) == 0
    assert model.apply(lambda node: node.make("Abs", node.outputs[0])) == 0
    assert with_encodings(model, "a").apply(double_negation) == 0
    assert with_encodings(model, "y").apply(double_negation) == 1


@pytest.mark.parametrize(
    ("answer", "error", "message"),
    [
        (lambda node, x: node.make("Rulu", x), graft.Error, "Rulu does not exist"),
        (lambda node, x: node.make("Add", x), graft.Error, "number of operands"),
        (lambda node, x: node.make("Add", x, None), graft.Error, "needs the input 'B'"),
        (lambda node, x: node.make("Add", x, np.float64(1)), graft.Error, "both float and double"),
        (lambda node, x: node.make("Cast", x), graft.Error, "needs the attribute 'to'"),
        (lambda node, x: node.make("Relu", x, alpha=1), graft.Error, "no attribute 'alpha'"),
        (lambda node, x: node.make("Softmax", x, axis="last"), graft.Error, "'axis' cannot hold"),
        (lambda node, x: node.make("Cast", x, to=7), graft.Error, "does not fit 'y'"),
        (lambda node, x: [x, x], graft.Error, "1 output"),
        (lambda node, x: node.make("Add", x, 1.0), TypeError, "not float"),
        (lambda node, x: 1 / 0, ZeroDivisionError, "zero"),
    ],
)
def test_a_bad_answer_leaves_the_model_as_it_was(answer, error, message):
    model = model_of("a = Neg(x) y = Relu(a)")
    with pytest.raises(error, match=message):
        model.apply(lambda node: node.inputs[0] if node.op == "Neg" else answer(node, node.inputs[0]))
    assert model.operators() == {"Neg": 1, "Relu": 1}


def test_nodes_do_not_outlive_their_call():
    kept = []
    model_of("y = Relu(x)").apply(lambda node: kept.extend([node, node.inputs[0]]))
    node, value = kept
    for use in [lambda: node.op, lambda: value.shape, lambda: model_of("y = Abs(x)").apply(lambda _: value)]:
        with pytest.raises(RuntimeError, match="lasts only"):
            use()
