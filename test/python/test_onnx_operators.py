"""ONNX's operator tests, from the `onnx` package, against Graft's reader, shapes, kernels and lowerings."""

import re
import warnings
from pathlib import Path

import graft
import numpy as np
import onnx
import onnxruntime
import pytest
from google.protobuf.message import Message
from onnx import numpy_helper

FOLDERS = sorted(Path(onnx.__file__).parent.glob("backend/test/data/node/test_*"))


class Case:
    def __init__(self, folder):
        self.name = folder.name
        self.model = onnx.load(folder / "model.onnx")
        self.data = folder / "test_data_set_0"

    def has_only_tensors(self):
        return all(value.type.HasField("tensor_type") for value in [*self.model.graph.input, *self.model.graph.output])

    def tensors(self, kind):
        for position, value in enumerate(getattr(self.model.graph, kind)):
            tensor = onnx.load_tensor(self.data / f"{kind}_{position}.pb")
            tensor.name = value.name
            yield tensor

    def with_constants(self, is_constant):
        """The model with some inputs as initializers, and no declared shape of an output to lean on."""
        model = onnx.ModelProto.FromString(self.model.SerializeToString())
        model.ir_version = max(model.ir_version, 4)
        model.graph.ClearField("input")
        model.graph.ClearField("value_info")
        for value, tensor in zip(self.model.graph.input, self.tensors("input"), strict=True):
            if is_constant(tensor):
                model.graph.initializer.append(tensor)
            else:
                model.graph.input.append(value)
        for output in model.graph.output:
            output.type.tensor_type.ClearField("shape")
        return model


@pytest.fixture(scope="module")
def cases():
    assert len(FOLDERS) > 1000
    return [Case(folder) for folder in FOLDERS]


def share_that_succeeds(attempt, cases):
    """`attempt` returns whether Graft had an answer, and asserts that it is right."""
    answers, wrong = [], {}
    for case in filter(Case.has_only_tensors, cases):
        try:
            with warnings.catch_warnings(action="ignore", category=graft.GraftWarning):
                answers.append(attempt(case))
        except (AssertionError, graft.Error) as error:
            wrong[case.name] = str(error)
    assert not wrong
    print(f"{sum(answers)} of {len(answers)} answered")
    return sum(answers) / len(answers)


def contents(message):
    """What a message says, whether or not it spells out empty strings or packs its tensors."""
    if isinstance(message, onnx.TensorProto):
        array = numpy_helper.to_array(message)
        return (
            message.name,
            message.data_type,
            array.shape,
            array.tolist() if array.dtype == object else array.tobytes(),
        )
    if isinstance(message, Message):
        return {field.name: contents(value) for field, value in message.ListFields() if value != ""}
    return repr(message) if isinstance(message, str | bytes | int | float) else [contents(each) for each in message]


def test_models_are_kept(cases):
    assert [case.name for case in cases if contents(graft.Model(case.model).to_proto()) != contents(case.model)] == []


def test_shapes(cases):
    def infer(case):
        model = graft.infer_shapes(case.with_constants(lambda tensor: len(tensor.dims) < 2)).to_proto()
        is_complete = True
        for output, expected in zip(model.graph.output, case.tensors("output"), strict=True):
            inferred = output.type.tensor_type
            sizes = [dim.dim_value if dim.HasField("dim_value") else None for dim in inferred.shape.dim]
            if inferred.HasField("shape"):
                assert len(sizes) == len(expected.dims)
                assert all(size in (None, real) for size, real in zip(sizes, expected.dims, strict=True))
            is_complete &= inferred.HasField("shape") and None not in sizes
        return is_complete

    assert share_that_succeeds(infer, cases) > 0.97


def test_kernels(cases):
    def fold(case):
        model = case.with_constants(lambda _: True)
        graph = (
            graft.optimize(model, passes="fold-constants", skip="check-types", max_fold_growth="unlimited")
            .to_proto()
            .graph
        )
        values = {tensor.name: tensor for tensor in graph.initializer}
        for node in graph.node:
            if node.op_type == "Identity" and node.input[0] in values:
                values[node.output[0]] = values[node.input[0]]
            elif node.op_type == "Constant" and node.attribute[0].HasField("t"):
                values[node.output[0]] = node.attribute[0].t
        for tensor in case.tensors("output"):
            if tensor.name not in values:
                return False
            actual, expected = numpy_helper.to_array(values[tensor.name]), numpy_helper.to_array(tensor)
            assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
            if expected.dtype.kind in "biuOU":
                np.testing.assert_array_equal(actual, expected)
            else:
                tolerance = 1e-3 if expected.itemsize >= 4 else 1e-2
                np.testing.assert_allclose(actual.astype(float), expected.astype(float), tolerance, 1e-5)
        return True

    assert share_that_succeeds(fold, cases) > 0.685
    # The ONNX Runtime that judges the other kernels cannot run these.
    for operator in ["BitCast", "CumProd", "TensorScatter"]:
        assert share_that_succeeds(fold, [case for case in cases if case.model.graph.node[0].op_type == operator]) == 1


PLAIN_TARGET = """
target plain : default (opset = 18) {
  allow Add | Sub | Mul | Div | Sqrt | Exp | Sin | Floor | Equal | Less | Not | And | Where | Cast
  allow MatMul | Conv | ReduceSum | ReduceMax | Reshape | Transpose | Slice | Concat | Gather | Identity
}
"""


def test_lowerings(cases, tmp_path):
    target = tmp_path / "plain.rules"
    target.write_text(PLAIN_TARGET)
    allowed = set(re.findall(r"\b[A-Z]\w+", PLAIN_TARGET))
    types = {onnx.TensorProto.FLOAT, onnx.TensorProto.INT32, onnx.TensorProto.INT64, onnx.TensorProto.BOOL}

    def is_case(case):
        graph = case.model.graph
        return (
            len(graph.node) == 1
            and graph.input
            and not graph.node[0].domain
            and graph.node[0].op_type not in allowed | {"Bernoulli", "Dropout", "Constant"}
            and all(value.type.tensor_type.elem_type in types for value in [*graph.input, *graph.output])
        )

    def lower(case):
        first = case.model.graph.input[0].name
        model = case.with_constants(lambda tensor: tensor.name != first and len(tensor.dims) < 2)
        try:
            lowered = graft.optimize(model, target=target).to_proto()
        except graft.Error:
            return False
        assert {node.op_type for node in lowered.graph.node} <= allowed
        inputs = {value.name for value in lowered.graph.input}
        feed = {tensor.name: numpy_helper.to_array(tensor) for tensor in case.tensors("input") if tensor.name in inputs}
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads = 1
        results = onnxruntime.InferenceSession(lowered.SerializeToString(), options).run(None, feed)
        for actual, tensor in zip(results, case.tensors("output"), strict=True):
            np.testing.assert_allclose(actual, numpy_helper.to_array(tensor), 1e-3, 1e-5, strict=True)
        return True

    assert share_that_succeeds(lower, filter(is_case, cases)) > 0.8
    # `graft check` cannot run these.
    unchecked = [case for case in cases if re.search("_batchwise$|^test_tensorscatter", case.name)]
    assert share_that_succeeds(lower, unchecked) == 1
