"""Small random models of fixed sizes: one node, or a few that read each other's results.

A *form* adds a node that reads the value `name`, which holds `x`. The node need not be valid: `random_model` drops it
if ONNX Runtime does not run it.
"""

import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper

OPSET = 20
FORMS = {}


def run_reference(model, feed):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    results = onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feed)
    return {output.name: result for output, result in zip(model.graph.output, results, strict=True)}


class Builder:
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.nodes, self.feed, self.constants, self.results = [], {}, {}, {}

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def maybe(self, **attributes):
        return {name: value for name, value in attributes.items() if self.pick(True, False)}

    def ints(self, low, high, count):
        return self.rng.integers(low, high + 1, count).tolist()

    def sizes(self, count):
        return [self.pick(1, 1, 2, 3, 3, 4, 5, 9) for _ in range(count)]

    def axis(self, rank):
        return self.ints(-rank, rank - 1, 1)[0]

    def axes(self, rank):
        chosen = self.rng.permutation(rank)[: self.ints(1, rank, 1)[0]].tolist()
        return [a - self.pick(0, rank) for a in chosen]

    def data(self, shape, dtype="float32"):
        """Floats are quarters, so that comparisons meet ties."""
        numbers = self.rng.integers(-9, 10, shape)
        return np.asarray(numbers > 0 if dtype == "bool" else numbers / 4 if dtype == "float32" else numbers, dtype)

    def constant(self, array, dtype=None):
        self.constants[name := f"c{len(self.constants)}"] = np.asarray(array, dtype)
        return name

    def input(self, array):
        self.feed[name := f"x{len(self.feed)}"] = np.asarray(array)
        return name

    def either(self, array):
        return self.pick(self.constant, self.input)(array)

    def operand(self, shape, dtype):
        """A value that is there already, or else a new one."""
        values = {**self.constants, **self.feed, **self.results}
        fitting = [name for name, array in values.items() if array.shape == tuple(shape) and array.dtype == dtype]
        return self.pick(*fitting) if fitting and self.pick(True, False) else self.either(self.data(shape, dtype))

    def partner(self, x, dtype=None):
        """An operand that broadcasts against `x`."""
        varied = [self.pick(1, size) if size > 1 else self.pick(1, 1, 3) for size in (1, *x.shape)]
        return self.operand(self.pick(x.shape, varied[self.ints(0, len(varied), 1)[0] :]), dtype or x.dtype)

    def add(self, operator, inputs, outputs=1, **attributes):
        names = [f"y{len(self.nodes)}_{i}" for i in range(outputs)]
        self.nodes.append(helper.make_node(operator, inputs, names, **attributes))

    def model(self, outputs):
        def declared(name, array):
            return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape)

        read = {name for node in self.nodes for name in node.input}
        graph = helper.make_graph(
            self.nodes,
            "g",
            [declared(name, array) for name, array in self.feed.items() if name in read],
            [declared(n, self.results[n]) if n in self.results else onnx.ValueInfoProto(name=n) for n in outputs],
            [numpy_helper.from_array(array, name) for name, array in self.constants.items() if name in read],
        )
        producer = self.pick("pytorch", "other")  # OpenCV reads some attributes by the producer's name.
        return helper.make_model(
            graph, ir_version=9, opset_imports=[helper.make_opsetid("", OPSET)], producer_name=producer
        )


def form(operators, ranks=range(6), types=("float32",)):
    def register(build):
        FORMS.update({operator: (build, ranks, types) for operator in operators.split()})
        return build

    return register


NUMBERS = ("float32", "float32", "float32", "int64", "int32")
ANY = (*NUMBERS, "bool")


@form("Relu Sigmoid Tanh Exp Log Sqrt Erf Sin Cos Tan Atan Sinh Cosh Asinh Floor Ceil Round Reciprocal")
@form("Softplus Softsign HardSwish Mish Selu IsNaN IsInf")
@form("Abs Neg Sign Identity", types=NUMBERS)
@form("Not", types=("bool",))
@form("GlobalAveragePool GlobalMaxPool", ranks=(3, 4, 5))
def unary(b, operator, name, x):
    b.add(operator, [name])


@form("LeakyRelu Elu Celu HardSigmoid ThresholdedRelu")
def sloped(b, operator, name, x):
    b.add(operator, [name], **b.maybe(alpha=b.pick(0.25, 1.5)))


@form("Gelu")
def gelu(b, operator, name, x):
    b.add(operator, [name], **b.maybe(approximate=b.pick("tanh", "none")))


@form("Add Sub Mul Div Pow Min Max Mod Equal Less Greater LessOrEqual GreaterOrEqual", types=NUMBERS)
@form("And Or Xor", types=("bool",))
@form("Sum Mean PRelu")
def binary(b, operator, name, x):
    more = b.pick(1, 1, 2) if operator in ("Min", "Max", "Sum", "Mean") else 1
    b.add(operator, [name, *(b.partner(x) for _ in range(more))][:: b.pick(1, -1)])


@form("Where", types=ANY)
def where(b, operator, name, x):
    if x.dtype == bool:
        dtype = b.pick(*NUMBERS)
        b.add(operator, [name, b.partner(x, dtype), b.partner(x, dtype)])
    else:
        b.add(operator, [b.partner(x, "bool"), *[name, b.partner(x)][:: b.pick(1, -1)]])


@form("Clip", types=NUMBERS)
def clip(b, operator, name, x):
    b.add(operator, [name, *(b.pick("", b.either(np.array(bound, x.dtype))) for bound in (-1, 2))])


@form("Cast", types=ANY)
def cast(b, operator, name, x):
    b.add(operator, [name], to=helper.np_dtype_to_tensor_dtype(np.dtype(b.pick(*ANY, "int8", "float16", "float64"))))


@form("Reshape", types=ANY)
def reshape(b, operator, name, x):
    shape = b.rng.permutation([*x.shape, 1]).tolist()
    cut = b.ints(0, len(shape), 1)[0]
    target = b.pick(shape, [*shape[:cut], -1], [-1, *shape[cut:]], [0, -1], [x.size], [] if x.size == 1 else [1, -1])
    b.add(operator, [name, b.constant(target, "int64")], **b.maybe(allowzero=1))


@form("Squeeze Unsqueeze", types=ANY)
def squeeze(b, operator, name, x):
    units = [a for a in b.axes(max(x.ndim, 1)) if x.shape[a] == 1] if operator == "Squeeze" else b.axes(x.ndim + 1)[:2]
    b.add(operator, [name, b.constant(units)] if units else [name])


@form("Flatten Softmax LogSoftmax ArgMax ArgMin", ranks=range(1, 6))
def on_axis(b, operator, name, x):
    more = b.maybe(keepdims=0, select_last_index=1) if operator.startswith("Arg") else {}
    b.add(operator, [name], **b.maybe(axis=b.axis(x.ndim)), **more)


@form("Transpose", ranks=range(1, 7), types=ANY)
def transpose(b, operator, name, x):
    b.add(operator, [name], **b.pick({}, *[{"perm": b.rng.permutation(x.ndim).tolist()}] * 4))


@form("Expand Tile", types=ANY)
def repeat(b, operator, name, x):
    target = [b.pick(1, size) if size > 1 else b.pick(1, 3) for size in (1, *x.shape)][b.pick(0, 1, 1, 2) :]
    b.add(operator, [name, b.constant(target if operator == "Expand" else b.ints(1, 2, x.ndim), "int64")])


@form("Concat", ranks=range(1, 6), types=ANY)
def concat(b, operator, name, x):
    a = b.axis(x.ndim)
    shapes = [np.where(np.arange(x.ndim) == a % x.ndim, b.pick(2, x.shape[a]), x.shape) for _ in range(b.pick(1, 2))]
    b.add(operator, b.rng.permutation([name, *(b.operand(shape, x.dtype) for shape in shapes)]).tolist(), axis=a)


@form("Split", ranks=range(1, 6), types=ANY)
def split(b, operator, name, x):
    a = b.axis(x.ndim)
    if b.pick(True, False):
        b.add(operator, [name, b.constant([1, x.shape[a] - 1][:: b.pick(1, -1)])], 2, axis=a)
    else:
        b.add(operator, [name], count := b.pick(2, 3), axis=a, num_outputs=count)


@form("Slice", ranks=range(1, 6), types=ANY)
def cut(b, operator, name, x):
    axes = b.axes(x.ndim)
    steps = [b.pick(1, 1, 1, 2, 3, -1, -2) for _ in axes]
    starts = [b.pick(0, 1, -1, -2, -20) if step > 0 else b.pick(-1, 2, 20) for step in steps]
    ends = [b.pick(2**63 - 1, 2, 3, -1, 20) if step > 0 else b.pick(-(2**63), 0, -20) for step in steps]
    b.add(operator, [name, *map(b.constant, [starts, ends, axes, steps][: b.pick(2, 3, 3, 4, 4)])])


@form("Gather GatherElements", ranks=range(1, 6), types=ANY)
def gather(b, operator, name, x):
    a = b.axis(x.ndim)
    shape = b.sizes(b.pick(0, 1, 2, 3)) if operator == "Gather" else [b.pick(1, size, size) for size in x.shape]
    indices = np.asarray(b.rng.integers(b.pick(0, -x.shape[a]), x.shape[a], shape), b.pick("int64", "int32"))
    b.add(operator, b.pick([name, b.either(indices)], [b.constant(x), b.input(indices)]), axis=a)


@form("GatherND ScatterND", ranks=range(1, 5), types=ANY)
def by_tuples(b, operator, name, x):
    indexed = x.shape[: b.ints(1, x.ndim, 1)[0]]
    indices = np.stack(np.unravel_index(b.rng.permutation(np.prod(indexed))[:3], indexed), -1)
    updates = [b.operand([len(indices), *x.shape[len(indexed) :]], x.dtype)] if operator == "ScatterND" else []
    b.add(operator, [name, b.either(indices), *updates])


@form("Pad", ranks=range(1, 6), types=NUMBERS)
def pad(b, operator, name, x):
    pads = [b.pick(0, 0, 1, 2, b.pick(0, -1)) if a >= b.pick(0, 2, 2) else 0 for a in [*range(x.ndim)] * 2]
    fill = b.pick([], [b.either(b.data([], x.dtype))])
    b.add(operator, [name, b.constant(pads), *fill], **b.maybe(mode=b.pick("constant", "reflect", "edge")))


@form("ReduceSum ReduceMean ReduceMax ReduceMin ReduceProd", ranks=range(1, 6), types=NUMBERS)
@form("ReduceL1 ReduceL2 ReduceSumSquare ReduceLogSumExp", ranks=range(1, 6))
def reduce(b, operator, name, x):
    b.add(operator, [name, b.constant(b.axes(x.ndim))][: b.pick(1, 2, 2, 2)], **b.maybe(keepdims=0))


@form("CumSum", ranks=range(1, 6), types=NUMBERS)
def running_sum(b, operator, name, x):
    b.add(operator, [name, b.constant(b.axis(x.ndim))], **b.maybe(exclusive=1, reverse=1))


@form("Trilu", ranks=(2, 3, 4))
def triangle(b, operator, name, x):
    b.add(operator, [name], **b.maybe(upper=0))


@form("MatMul", ranks=range(1, 6))
def product(b, operator, name, x):
    batch = [b.pick(1, size, size) if size > 1 else b.pick(1, 2) for size in (1, *x.shape[:-2])][
        b.pick(0, 1, 1, 2, 9) :
    ]
    right = b.operand(b.pick([x.shape[-1]], *[[*batch, x.shape[-1], *b.sizes(1)]] * 5), x.dtype)
    left = b.operand([*batch, *b.sizes(1), x.shape[-2:][0]], x.dtype)
    b.add(operator, b.pick([name, right], [name, right], [left, name]))


@form("Gemm", ranks=(2,))
def gemm(b, operator, name, x):
    flips, (n,) = {"transA": b.pick(0, 0, 1), "transB": b.pick(0, 1)}, b.sizes(1)
    m, k = x.shape[:: 1 - 2 * flips["transA"]]
    operands = [name, b.operand([k, n][:: 1 - 2 * flips["transB"]], x.dtype)]
    term = b.operand(b.pick([], [1], [n], [n], [1, n], [m, 1], [m, n]), x.dtype)
    if b.pick(True, False, False):
        operands = [b.constant(x), b.input(b.data([k, n][:: 1 - 2 * flips["transB"]]))]
    b.add(operator, [*operands, term][: b.pick(2, 3, 3)], **flips, **b.maybe(alpha=0.5, beta=2.0))


def window(b, count):
    kernel = b.pick([1] * count, [3] * count, b.ints(1, 3, count))
    same = [size // 2 for size in kernel] * 2
    pads = b.pick(same, same, [b.ints(0, size - 1, 1)[0] for size in kernel * 2])
    padding = b.pick({}, {"pads": pads}, {"pads": pads}, {"auto_pad": b.pick("SAME_UPPER", "SAME_LOWER", "VALID")})
    gaps = {} if "auto_pad" in padding or b.pick(True, False) else b.maybe(dilations=b.ints(1, 2, count))
    return {"kernel_shape": kernel, **padding, **gaps, **b.maybe(strides=b.ints(1, 3, count))}


@form("Conv ConvTranspose", ranks=(3, 4, 4, 4, 5))
def convolution(b, operator, name, x):
    attributes, channels = window(b, x.ndim - 2), x.shape[1]
    groups, each = b.pick(1, 1, channels, 2 - channels % 2), b.pick(1, 2, channels)
    shape = [groups * each, channels // groups] if operator == "Conv" else [channels, each]
    source = b.pick(b.constant, b.constant, b.constant, b.either)
    operands = [name, source(b.data([*shape, *attributes["kernel_shape"]])), source(b.data(groups * each))]
    if b.pick(True, False, False):
        del attributes["kernel_shape"]
    if operator == "ConvTranspose":
        attributes |= b.maybe(output_padding=[step - 1 for step in attributes.get("strides", [1] * (x.ndim - 2))])
    b.add(operator, operands[: b.pick(2, 3)], group=groups, **attributes)


@form("MaxPool AveragePool", ranks=(3, 4, 4, 5))
def pool(b, operator, name, x):
    more = b.maybe(count_include_pad=1) if operator == "AveragePool" else {}
    b.add(operator, [name], **window(b, x.ndim - 2), **b.pick({}, {}, {"ceil_mode": 1}), **more)


@form("BatchNormalization InstanceNormalization", ranks=range(2, 6))
def channel_norm(b, operator, name, x):
    source = b.pick(b.constant, b.constant, b.either)
    numbers = [source(abs(b.data(x.shape[1])) + np.float32(1)) for _ in range(4 if operator[0] == "B" else 2)]
    b.add(operator, [name, *numbers], **b.maybe(epsilon=0.25))


@form("LayerNormalization", ranks=range(1, 6))
def layer_norm(b, operator, name, x):
    a = b.pick(-1, b.axis(x.ndim))
    numbers = [b.operand(b.pick(x.shape[a:], x.shape[a:], x.shape[-1:]), x.dtype) for _ in range(b.pick(1, 2))]
    b.add(operator, [name, *numbers], axis=a, **b.maybe(epsilon=0.25))


@form("Resize", ranks=(3, 4, 4, 4))
def resize(b, operator, name, x):
    scales = [1, 1, *(b.pick(2, 2, 3, 1, 1.5, 0.5) for _ in x.shape[2:])]
    sizes = b.constant(np.ceil(np.multiply(x.shape, scales)), "int64")
    b.add(
        operator,
        [name, "", *b.pick([b.constant(scales, "float32")], ["", sizes])],
        **b.maybe(mode=b.pick("nearest", "linear", "linear", "cubic"), nearest_mode="floor"),
        **b.maybe(coordinate_transformation_mode=b.pick("asymmetric", "align_corners", "pytorch_half_pixel")),
    )


@form("DepthToSpace SpaceToDepth", ranks=(4,))
def blocks(b, operator, name, x):
    b.add(operator, [name], blocksize=b.pick(2, 3), **(b.maybe(mode="CRD") if operator == "DepthToSpace" else {}))


@form("LSTM GRU", ranks=(3,))
def recurrence(b, operator, name, x):
    direction, size = b.pick("forward", "reverse", "bidirectional"), b.pick(2, 3)
    count, rows = 2 if direction == "bidirectional" else 1, size * (4 if operator == "LSTM" else 3)
    weights = [b.constant(b.data([count, *shape]) / 4) for shape in ([rows, x.shape[2]], [rows, size], [2 * rows])]
    states = [b.operand([count, x.shape[1], size], x.dtype) for _ in range(2 if operator == "LSTM" else 1)]
    operands = [name, *weights, "", *states][: b.pick(3, 4, 7)]
    b.add(operator, operands, b.ints(1, len(states) + 1, 1)[0], hidden_size=size, direction=direction)


def extend(b, operator):
    """Adds a node, most often after the last one, if it runs and gives moderate numbers."""
    build, ranks, types = FORMS[operator]
    fitting = [(name, x) for name, x in b.results.items() if x.ndim in ranks and x.dtype in types]
    if fitting:
        name, x = b.pick(fitting[-1], fitting[-1], b.pick(*fitting))
    else:
        name = b.input(x := b.data(b.sizes(b.pick(*ranks)), b.pick(*types)))
    count = len(b.nodes)
    try:
        build(b, operator, name, x)
        model = b.model(b.nodes[-1].output)
        onnx.shape_inference.infer_shapes(model, check_type=True, strict_mode=True)
        results = run_reference(model, {value.name: b.feed[value.name] for value in model.graph.input})
    except Exception:  # ONNX Runtime's errors share no base class.
        results = {}
    if results and all(0 < y.size < 20000 and np.abs(y.astype(float)).max() < 1e4 for y in results.values()):
        b.results |= results
    else:
        del b.nodes[count:]


def random_model(seed, operators, length=1):
    """A model of `length` nodes with some of these operators, its inputs and its results."""
    b = Builder(seed)
    for _ in range(100 * length):
        if len(b.nodes) < length:
            extend(b, b.pick(*operators))
    read = {name for node in b.nodes for name in node.input}
    model = b.model([name for name in b.results if name not in read or b.rng.random() < 0.1])
    feed = {value.name: b.feed[value.name] for value in model.graph.input}
    return model, feed, {output.name: b.results[output.name] for output in model.graph.output}
