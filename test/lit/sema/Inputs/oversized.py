"""Prints a file that is past one of the limits."""

import sys


def rule(pattern, guard="true", head=""):
    return f"rule r {head} {{\nmatch {pattern}\nwhere {guard}\nreplace x\n}}\n"


def chain(count, first, step):
    return first + "\n" + "".join(step.format(this=n + 1, last=n) + "\n" for n in range(count))


print(
    {
        "brackets": rule("Relu(" * 100_000 + "x" + ")" * 100_000),
        "sums": rule("Relu(x)", "1 + " * 50_000 + "1 > 0"),
        "nots": rule("Relu(x)", "not " * 50_000 + "true"),
        "alternatives": rule("Sum(" + "Relu(x) | Abs(x), " * 40 + ")"),
        "doubling": chain(40, "pattern p0(x) = Relu(x)", "pattern p{this}(x) = Add(p{last}(x), p{last}(x))")
        + rule("p40(x)"),
        "functions": rule("Relu(x)", "f500(1) > 0")
        + chain(500, "fn f0(n: int) = n", "fn f{this}(n: int) = f{last}(n)"),
        "calls": rule("Relu(x)", "f30(1) > 0")
        + chain(30, "fn f0(n: int) = n", "fn f{this}(n: int) = f{last}(n) + f{last}(n + 1)"),
        "lets": rule("Relu(x)\n" + chain(5000, "let v0 = 1", "let v{this} = v{last} + 1"), "v5000 > 0"),
        "rows": rule("Relu(x)", head=" ".join(f"for k{n} in [0, 1]" for n in range(30))),
        "within": rule("Relu(" * 90 + "x" + ")" * 90),
    }[sys.argv[1]]
)
