import graft
import numpy as np
import pytest
from conftest import BERT, model_of


def names(values):
    return [value.name for value in values]


@pytest.mark.parametrize("value", [[2, 3], np.array([2.0, 3.0]), "2,3", "file"])
def test_set_takes_lists_arrays_text_and_files(value, tmp_path):
    if isinstance(value, str) and value == "file":
        value = tmp_path / "k.npy"
        np.save(value, np.float32([2, 3]))
    model = model_of("y = Mul(x, k)", "(float[N,2] x, float[2] k) => (float[N,2] y)")
    result = graft.optimize(model, set={"k": value}, verify=True)
    assert names(result.to_proto().graph.input) == ["x"]
    assert "{2, 3}" in result.to_text()


def test_apply_sets_and_renames():
    model = model_of("y = Mul(x, k)", "(float[N,2] x, float k) => (float[N,2] y)")
    model.apply("default", set={"k": 2}, rename={"x": "in", "y": "out"})
    graph = model.to_proto().graph
    assert names([*graph.input, *graph.output]) == ["in", "out"]


def test_a_wrong_name_lists_the_right_ones():
    with pytest.raises(graft.Error, match="it has 'x', 'y'"):
        graft.optimize(model_of("y = Relu(x)"), rename={"z": "a"})


def test_save_shapes():
    model = model_of("a = Sin(x) y = Cos(a)")
    assert names(graft.optimize(model).to_proto().graph.value_info) == []
    assert names(graft.optimize(model, save_shapes=True).to_proto().graph.value_info) == ["a"]


def test_info():
    info = graft.info(BERT, without="Softmax")
    assert info["file_bytes"] == BERT.stat().st_size
    assert info["operators"] == graft.Model(BERT).operators()
    assert sum(len(group["nodes"]) for group in info["target"]["illegal"]) == info["operators"]["Softmax"]
    product = model_of("y = MatMul(x, w)", "(float[N,2] x, float[2,3] w) => (float[N,3] y)")
    assert graft.info(product)["multiply_adds"] == "6*N"
    assert graft.info(product, dims={"N": 4})["multiply_adds"] == 24
