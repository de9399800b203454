"""A decoder of two layers with grouped queries and a cache, in the forms that PyTorch's exporters write."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

LAYERS, HEADS, GROUPS, SIZE, VOCABULARY = 2, 4, 2, 4, 11
WIDTH = HEADS * SIZE
CACHES = [f"past.{layer}.{kind}" for layer in range(LAYERS) for kind in ("key", "value")]


class Decoder:
    """`is_eager` masks with the lowest float. Otherwise it is -inf, and a NaN among the weights becomes 0."""

    def __init__(self, is_eager, mask_length, cache_lengths):
        self.is_eager, self.nodes, self.constants = is_eager, [], []
        self.random = np.random.default_rng(0)
        self.batch, self.length = self.size("ids", 0), self.size("ids", 1)
        x, mask = self.op("Gather", self.weight(VOCABULARY, WIDTH), "ids"), self.mask()
        for layer in range(LAYERS):
            x = self.op("Add", x, self.attention(x, mask, layer))
        self.op("MatMul", x, self.weight(WIDTH, VOCABULARY), result="logits")

        declare, caches = helper.make_tensor_value_info, list(zip(CACHES, cache_lengths, strict=True))
        inputs = [
            declare("ids", TensorProto.INT64, ["batch", "sequence_length"]),
            declare("mask", TensorProto.INT64, ["batch", mask_length]),
            *(declare(name, TensorProto.FLOAT, ["batch", GROUPS, length, SIZE]) for name, length in caches),
        ]
        results = [("logits", 3), *((name.replace("past", "present"), 4) for name in CACHES)]
        outputs = [declare(name, TensorProto.FLOAT, [None] * rank) for name, rank in results]
        graph = helper.make_graph(self.nodes, "decoder", inputs, outputs, self.constants)
        self.model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 18)])

    def op(self, kind, *operands, result=None, **attributes):
        names = [operand if isinstance(operand, str) else self.constant(operand) for operand in operands]
        self.nodes.append(helper.make_node(kind, names, [result or f"{kind}_{len(self.nodes)}"], **attributes))
        return self.nodes[-1].output[0]

    def constant(self, numbers):
        array = np.asarray(numbers)
        array = array.astype(np.float32) if array.dtype.kind == "f" else array
        self.constants.append(numpy_helper.from_array(array, f"constant_{len(self.constants)}"))
        return self.constants[-1].name

    def weight(self, *shape):
        return self.random.normal(0, 0.3, shape)

    def size(self, x, axis):
        return self.op("Gather", self.op("Shape", x), axis)

    def target(self, *sizes):
        return self.op("Concat", *(self.op("Unsqueeze", size, [0]) for size in sizes), axis=0)

    def mask(self):
        past = self.size(CACHES[0], 2)
        total = self.op("Add", past, self.length)
        queries = self.op("Unsqueeze", self.op("Range", past, total, 1), [1])
        causal = self.op("LessOrEqual", self.op("Range", 0, total, 1), queries)
        present = self.op("Unsqueeze", self.op("Cast", "mask", to=TensorProto.BOOL), [1, 2])
        hidden = np.finfo(np.float32).min if self.is_eager else -np.inf
        return self.op("Where", self.op("And", causal, present), 0.0, hidden)

    def heads(self, x, count):
        projected = self.op("MatMul", x, self.weight(WIDTH, count * SIZE))
        split = self.op("Reshape", projected, self.target(self.batch, self.length, -1, SIZE))
        return self.op("Transpose", split, perm=[0, 2, 1, 3])

    def cached(self, x, name):
        joined = self.op("Concat", f"past.{name}", self.heads(x, GROUPS), axis=-2, result=f"present.{name}")
        total = self.size(joined, 2)
        spread = self.target(self.batch, GROUPS, HEADS // GROUPS, total, SIZE)
        repeated = self.op("Expand", self.op("Unsqueeze", joined, [2]), spread)
        return self.op("Reshape", repeated, self.target(self.batch, HEADS, total, SIZE))

    def attention(self, x, mask, layer):
        keys = self.op("Transpose", self.cached(x, f"{layer}.key"), perm=[0, 1, 3, 2])
        scores = self.op("Mul", self.op("MatMul", self.heads(x, HEADS), keys), SIZE**-0.5)
        weights = self.op("Softmax", self.op("Add", scores, mask), axis=-1)
        if not self.is_eager:
            weights = self.op("Where", self.op("IsNaN", weights), 0.0, weights)
        y = self.op("Transpose", self.op("MatMul", weights, self.cached(x, f"{layer}.value")), perm=[0, 2, 1, 3])
        merged = self.op("Reshape", y, self.target(self.batch, self.length, -1))
        return self.op("MatMul", merged, self.weight(WIDTH, WIDTH))


def feed(tokens, past, padding=(0,), cache_lengths=None):
    """A row for each entry of `padding`, which is the number of its first positions that are masked."""
    random = np.random.default_rng(1)
    caches = {
        name: random.normal(size=(len(padding), GROUPS, length, SIZE)).astype(np.float32)
        for name, length in zip(CACHES, cache_lengths or [past] * len(CACHES), strict=True)
    }
    mask = np.arange(past + tokens) >= np.array(padding)[:, None]
    return {"ids": random.integers(VOCABULARY, size=(len(padding), tokens)), "mask": mask.astype(np.int64), **caches}
