"""mixture.py FORM TOKENS [OPTION...]: prints a layer of four experts, two a token, with `{...}` for its weights.

There are as many features as experts. The options are `sigmoid`, `bias`, `shared` and `functions`, and the faults
`unmasked`, `mixing` and `misrouted`.
"""

import sys

form, tokens, *options = sys.argv[1:]
EXPERTS = range(4)
weights, nodes, functions = ["float[4,4] router = {...}"], [], ""


def ints(*numbers):
    name = "ints" + "".join(f"_{n}" for n in numbers).replace("-", "m")
    weights.append(f"int64[{len(numbers)}] {name} = {{{', '.join(map(str, numbers))}}}")
    return name


def node(op, *inputs, name=None):
    name = name or f"v{len(nodes)}"
    nodes.append(f"{name} = {op}({', '.join(inputs)})")
    return name


def weight(name, *shape):
    weights.append(f"float[{','.join(map(str, shape))}] {name} = {{...}}")
    return name


def zeros():
    return node("ConstantOfShape", ints(int(tokens), 4))


def expert(x, e):
    up, down = weight(f"up{e}", 4, 8), weight(f"down{e}", 8, 4)
    if "functions" in options:
        return node("local.Expert", x, up, down)
    hidden = node("Gemm", x, up, weight(f"bias{e}", 8)) if "bias" in options else node("MatMul", x, up)
    hidden = node("Softmax<axis = 0>" if "mixing" in options else "Tanh", hidden)
    return node("MatMul", hidden, down)


def by_expert():
    return "scores" if "unmasked" in options else node("ScatterElements<axis = 1>", zeros(), "chosen", "gates")


def dense():
    gates, total = node("Mul", by_expert(), node("ReduceMax", "top", ints(1))), zeros()
    for e in EXPERTS:
        total = node("Add", total, node("Mul", expert("x", e), node("Slice", gates, ints(e), ints(e + 1), ints(1))))
    return total


def columns():
    products = []
    for e in EXPERTS:
        picked = node("Cast<to = 1>", node("Equal", "chosen", ints(e)))
        products.append(node("Mul", node("ReduceSum", node("Mul", picked, "gates"), ints(1)), expert("x", e)))
    return node("Sum", *products)


def stacked():
    results = node("Concat<axis = 1>", *(node("Unsqueeze", expert("x", e), ints(1)) for e in EXPERTS))
    return node('Einsum<equation = "te,teh->th">', by_expert(), results)


def batched():
    hidden = node("Relu", node("MatMul", "x", weight("up", 4, 4, 8)))
    gates = node("Unsqueeze", node("Transpose", by_expert()), ints(2))
    return node("ReduceSum<keepdims = 0>", node("Mul", node("MatMul", hidden, weight("down", 4, 8, 4)), gates), ints(0))


def routed():
    """As transformers writes it with one_hot and index_add, or else with `total[rows] += result`."""
    weights.append("float[2] off_on = {0, 1}")
    mask, total = node("Transpose", node("OneHot", "chosen", ints(4), "off_on")), zeros()
    for e in EXPERTS:
        hits = node("Transpose", node("NonZero", node("Squeeze", node("Gather", mask, ints(e)), ints(0))))
        slots, rows = (node("Slice", hits, ints(i), ints(i + 1), ints(1)) for i in (0, 1))
        gates = node("Unsqueeze", node("GatherND", "gates", node("Concat<axis = 1>", rows, slots)), ints(1))
        result = node("Mul", expert(node("GatherND", "x", slots if "misrouted" in options else rows), e), gates)
        if form == "routed":
            indices = node("Expand", rows, node("Shape", result))
            total = node('ScatterElements<reduction = "add">', total, indices, result)
        else:
            total = node("ScatterND", total, rows, node("Add", node("GatherND", total, rows), result))
    return total


def gathered():
    hidden = node('Einsum<equation = "ti,tkoi->tko">', "x", node("Gather", weight("up", 4, 8, 4), "chosen"))
    if "bias" in options:
        hidden = node("Add", hidden, node("Gather", weight("bias", 4, 8), "chosen"))
    gate, value = (node("Slice", hidden, ints(i), ints(8), ints(-1), ints(2)) for i in (0, 1))
    hidden = node("Unsqueeze", node("Mul", node("Sigmoid", gate), value), ints(2))
    results = node("Squeeze", node("MatMul", hidden, node("Gather", weight("down", 4, 4, 4), "chosen")), ints(2))
    return node("Squeeze", node("MatMul", node("Unsqueeze", "gates", ints(1)), results), ints(1))


node("Sigmoid" if "sigmoid" in options else "Softmax", node("MatMul", "x", "router"), name="scores")
node("TopK", "scores", ints(2), name="top, chosen")
node("Div", "top", node("ReduceSum", "top", ints(1)), name="gates")
mixed = globals()["routed" if form == "accumulated" else form]()
node("Add", mixed, expert("x", "_shared") if "shared" in options else "x", name="y")
if "functions" in options:
    functions = """<domain: "local", opset_import: ["": 18]>
Expert (x, up, down) => (y) { h = MatMul(x, up)\n a = Relu(h)\n y = MatMul(a, down) }"""
print('<ir_version: 8, opset_import: ["": 18, "local": 1]>')
print(f"g (float[{tokens},4] x) => (float[{tokens},4] y) <{', '.join(dict.fromkeys(weights))}> {{")
print("\n".join(nodes), "}", functions, sep="\n")
