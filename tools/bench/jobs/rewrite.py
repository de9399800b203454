"""rewrite.py MODEL: the seconds and the rewrites of onnxscript's rewriter with the rules of twenty.rules."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator
from typing import Any

import onnx_ir
from onnxscript.rewriter.pattern import RewriteRule, RewriteRuleSet


def neutral(name: str, unit: int) -> RewriteRule:
    return RewriteRule(lambda op, x: getattr(op, name)(x, unit), lambda op, x: op.Identity(x))


def pair(outer: str, inner: str, result: str) -> RewriteRule:
    return RewriteRule(lambda op, x: getattr(op, outer)(getattr(op, inner)(x)), lambda op, x: getattr(op, result)(x))


def negated_operand(name: str, opposite: str) -> RewriteRule:
    return RewriteRule(lambda op, a, b: getattr(op, name)(a, op.Neg(b)), lambda op, a, b: getattr(op, opposite)(a, b))


def de_morgan(name: str, dual: str) -> RewriteRule:
    return RewriteRule(
        lambda op, a, b: getattr(op, name)(op.Not(a), op.Not(b)), lambda op, a, b: op.Not(getattr(op, dual)(a, b))
    )


def rules() -> Iterator[Any]:
    yield from map(neutral, ["Add", "Sub", "Mul", "Div"], [0, 0, 1, 1])
    yield from (pair(name, name, "Identity") for name in ["Neg", "Not", "Reciprocal"])
    yield from (pair(name, name, name) for name in ["Relu", "Abs", "Floor", "Ceil"])
    yield pair("Log", "Exp", "Identity")
    yield from map(negated_operand, ["Add", "Sub"], ["Sub", "Add"])
    yield from map(de_morgan, ["And", "Or"], ["Or", "And"])
    yield RewriteRule(lambda op, x: op.Pow(x, 2), lambda op, x: op.Mul(x, x))
    yield RewriteRule(lambda op, x: op.Div(1, op.Sqrt(x)), lambda op, x: op.Reciprocal(op.Sqrt(x)))
    yield RewriteRule(lambda op, x: op.Mul(x, op.Sigmoid(x)), lambda op, x: op.Div(x, op.Softplus(x)))
    yield RewriteRule(
        lambda op, x, p, q: op.Transpose(op.Transpose(x, perm=p), perm=q),
        lambda op, x, p, q: op.Transpose(x, perm=[p.as_ints()[i] for i in q.as_ints()]),
    )


if __name__ == "__main__":
    model, rule_set = onnx_ir.load(sys.argv[1]), RewriteRuleSet(list(rules()), commute=True)
    start = time.perf_counter()
    count = rule_set.apply_to_model(model)
    print(time.perf_counter() - start, count)
