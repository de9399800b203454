"""Graphs and rules that are large in one respect. What they cost is measured in `./dev bench scaling`."""

import os
import signal
import threading

import graft
import numpy as np
import pytest
from conftest import BERT, model_of


def test_a_split_into_many_parts_keeps_its_sizes():
    def split(name, sizes):
        parts = ", ".join(f"{name}{i}" for i in range(len(sizes)))
        return f"{name} = Constant<value_ints = {sizes}>() {parts} = Split(x, {name}) n{name} = Size({name}0)"

    body = split("a", [1] * 199 + [2]) + split("b", [2] + [1] * 199) + " y = Mul(na, nb)"
    assert "{8}" in graft.optimize(model_of(body, "(float[201,2] x) => (int64 y)"), verify=True).to_text()


@pytest.mark.parametrize(("last", "left"), [(1, 0), (1.00001, 2), (3, 2)])
def test_a_large_constant_is_a_literal_only_if_all_its_elements_are(last, left):
    ones = np.ones(1000)
    ones[-1] = last
    body = f"w = Constant<value_floats = {ones.tolist()}>() a = Mul(x, w) b = Tanh(a) c = Mul(b, w) y = Sin(c)"
    assert graft.optimize(model_of(body, "(float[1000] x) => (float[1000] y)")).operators()["Mul"] == left


def test_broadcasting_many_unnamed_dims_keeps_the_results():
    inputs = ", ".join(f"float[?,2] x{i}" for i in range(20))
    body = "v0 = Relu(x0) " + " ".join(f"v{i} = Add(v{i - 1}, x{i})" for i in range(1, 20))
    body += " s = Shape(v19) y = Expand(x0, s)"
    assert graft.optimize(model_of(body, f"({inputs}) => (float[?,2] y)"), verify=True).operators()["Expand"] == 1


def test_a_rule_that_calls_without_end_gives_up(tmp_path):
    (tmp_path / "r.rules").write_text("""
        fn one(n: int) = n
        fn two(n: int) = one(n)
        fn many(n: int) = two(n) + two(n) + two(n) + two(n) + two(n) + two(n) + two(n) + two(n)
        rule r {
          match Tanh(x)
          where sum([many(n) for n in range(2000000)]) > 0
          replace Sin(x)
        }""")
    assert graft.optimize(model_of("y = Tanh(x)"), rules=tmp_path / "r.rules").operators() == {"Tanh": 1}


@pytest.mark.parametrize(
    "endless",
    [
        lambda: graft.optimize(BERT, passes="repeat{steps=1000000000 stop-early=false}(cse)"),
        lambda: graft.check("std/algebra.rules", trials=1_000_000_000),
    ],
)
def test_ctrl_c_ends_a_call(endless):
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        endless()
    with pytest.raises(ChildProcessError):
        os.waitpid(-1, os.WNOHANG)
