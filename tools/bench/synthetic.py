"""Models of any size, each of a shape that makes a careless optimizer quadratic."""

from __future__ import annotations

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from onnx.helper import make_node as node

OPSETS = [helper.make_opsetid("", 18), helper.make_opsetid("local", 1)]


def tensor(name: str) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, ["n", 4])


def model_of(nodes: list[onnx.NodeProto], functions: list[onnx.FunctionProto] | None = None) -> onnx.ModelProto:
    """From `v0` and `flag` to the last node's result."""
    inputs = [tensor("v0"), helper.make_tensor_value_info("flag", TensorProto.BOOL, [])]
    graph = helper.make_graph(nodes, "g", inputs, [tensor(nodes[-1].output[0])])
    return helper.make_model(graph, opset_imports=OPSETS, ir_version=10, functions=functions)


def chain(length: int) -> onnx.ModelProto:
    """Three nodes in five go."""
    operators = ["Sin", "Neg", "Neg", "Identity", "Relu"]
    return model_of([node(operators[i % 5], [f"v{i}"], [f"v{i + 1}"]) for i in range(length)])


def users(count: int) -> onnx.ModelProto:
    """Each user of one value is rewritten."""
    nodes = [node("Sin", ["v0"], ["hub"])]
    for i in range(count):
        nodes += [node("Neg", ["hub"], [f"n{i}"]), node("Sub", [f"v{i}", f"n{i}"], [f"s{i}"])]
        nodes += [node("Mul", [f"s{i}", "hub"], [f"v{i + 1}"])]
    return model_of(nodes)


def similar_weights(count: int) -> onnx.ModelProto:
    """The weights differ in one element, where no sample looks."""
    model = model_of([node("Sum", ["v0", *(f"w{i}" for i in range(count))], ["y"])])
    elements = np.zeros((512, 4), np.float32)
    for i in range(count):
        elements[425, 0] = i
        model.graph.initializer.append(numpy_helper.from_array(elements, f"w{i}"))
    return model


def unnamed_dims(count: int) -> onnx.ModelProto:
    """Each size is the broadcast of all before it."""
    model = model_of([node("Add", [f"v{i}", f"x{i}"], [f"v{i + 1}"]) for i in range(count)])
    model.graph.input.extend(helper.make_tensor_value_info(f"x{i}", TensorProto.FLOAT, [None, 4]) for i in range(count))
    return model


def parts(count: int) -> onnx.ModelProto:
    """A rule is tried at each result of one Split."""
    nodes = [node("Split", ["v0"], [f"s{i}" for i in range(count)], num_outputs=count)]
    nodes += [node("Squeeze", [f"s{i}", "axes"], [f"q{i}"]) for i in range(count)]
    model = model_of([*nodes, node("Sum", ["v0", *(f"q{i}" for i in range(count))], ["y"])])
    model.graph.initializer.append(numpy_helper.from_array(np.array([0]), "axes"))
    return model


def shared_constant(count: int) -> onnx.ModelProto:
    """It grows with its readers, and is all ones but for its last element."""
    weight = np.ones((count, 4), np.float32)
    weight[-1, -1] = 2
    nodes = [[node("Mul", [f"v{i}", "w"], [f"m{i}"]), node("Sin", [f"m{i}"], [f"v{i + 1}"])] for i in range(count)]
    model = model_of([each for pair in nodes for each in pair])
    model.graph.initializer.append(numpy_helper.from_array(weight, "w"))
    return model


def body(source: str, target: str, operator: str) -> list[onnx.NodeProto]:
    return [node("Neg", [source], ["a"]), node("Neg", ["a"], ["b"]), node(operator, ["b"], [target])]


def subgraphs(count: int) -> onnx.ModelProto:
    def branch(index: int, operator: str) -> onnx.GraphProto:
        return helper.make_graph(body(f"v{index}", "out", operator), operator, [], [tensor("out")])

    branches = [{"then_branch": branch(i, "Sin"), "else_branch": branch(i, "Cos")} for i in range(count // 2)]
    return model_of([node("If", ["flag"], [f"v{i + 1}"], **pair) for i, pair in enumerate(branches)])


def functions(count: int) -> onnx.ModelProto:
    bodies = [helper.make_function("local", f"f{i}", ["x"], ["y"], body("x", "y", "Sin"), OPSETS) for i in range(count)]
    return model_of([node(f"f{i}", [f"v{i}"], [f"v{i + 1}"], domain="local") for i in range(count)], bodies)


def side_by_side(model: onnx.ModelProto, copies: int) -> onnx.ModelProto:
    """Copies with inputs of their own, so that none merges with another."""
    result = onnx.ModelProto(ir_version=model.ir_version, opset_import=model.opset_import)
    for copy in range(copies):
        result.graph.MergeFrom(onnx.compose.add_prefix_graph(model.graph, f"{copy}."))
    return result
