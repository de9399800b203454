"""count_operators.py MODEL: prints `Operator count`, sorted, and how many MatMuls have a constant operand."""

import collections
import sys

import onnx

graph = onnx.load(sys.argv[1]).graph
weights = {tensor.name for tensor in graph.initializer}
for operator, count in sorted(collections.Counter(node.op_type for node in graph.node).items()):
    print(operator, count)
print("linear layers", sum(n.op_type in ("MatMul", "Gemm") and bool(weights & set(n.input)) for n in graph.node))
