"""Rules inside mlir-opt, beside PDLL's bytecode."""

from __future__ import annotations

import filecmp
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from bench.measure import ROOT, Bench, Command, Usage, duration, in_turns, programs_of, run, table

HERE = Path(__file__).parent
BUILD = ROOT / "build" / "mlir"
TYPE = "tensor<4x8xf32>"
# Each is an inner and an outer operator. A binary one takes the chain's value and the inner result.
MATCHES = [("Neg", "Neg"), ("Relu", "Relu"), ("Neg", "Add"), ("Reciprocal", "Mul"), ("Neg", "Abs")]
MISSES = [("Tanh", "Add"), ("Sigmoid", "Mul"), ("Exp", "Relu"), ("Sin", "Abs"), ("Cos", "Neg")]


def lines(operations: int, rewrites: int) -> Iterator[str]:
    """A chain in groups of four operations, which hold at most one match each."""

    def operation(index: int, name: str, *operands: str) -> str:
        return f'  %{index} = "onnx.{name}"({", ".join(operands)}) : ({", ".join([TYPE] * len(operands))}) -> {TYPE}'

    yield f"func.func @main(%x: {TYPE}, %y: {TYPE}) -> {TYPE} {{"
    period, last = operations // 4 // rewrites, "%x"
    for group, at in enumerate(range(0, operations, 4)):
        inner, outer = MISSES[group % 5] if group % period else MATCHES[group // period % 5]
        is_binary = outer in ("Add", "Mul")
        yield operation(at, inner, "%y" if is_binary else last)
        yield operation(at + 1, outer, *([last] if is_binary else []), f"%{at}")
        yield operation(at + 2, "Tanh", f"%{at + 1}")
        yield operation(at + 3, "Sub", f"%{at + 2}", "%x")
        last = f"%{at + 3}"
    yield f"  return {last} : {TYPE}\n}}"


def pass_time(command: Command) -> Usage:
    """By MLIR's own clock, which shows no more than a tenth of a millisecond."""
    usage = run(command)
    found = re.search(r"([\d.]+) \( *[\d.]+%\) +(?:Graft|PDLL)\n", usage.said)
    assert found, usage.said
    return Usage(float(found[1]), usage.megabytes, usage.said)


def pdll(bench: Bench) -> None:
    """Five compiled rules on 20,000 operations in mlir-opt, beside PDLL's bytecode."""
    subprocess.run([ROOT / "dev", "mlir-opt", "--version"], check=True, stdout=subprocess.DEVNULL)
    subprocess.run(["ninja", "-C", BUILD, "--quiet", "five", "pdll-peer"], check=True)
    programs = programs_of(ROOT / "hosts" / "mlir" / "environment.yml")
    source, patterns = bench.scratch / "in.mlir", bench.scratch / "five.mlir"
    subprocess.run([programs / "mlir-pdll", "-x", "mlir", HERE / "five.pdll", "-o", patterns], check=True)

    def command(plugin: str, pipeline: str, output: str) -> Command:
        flags = ["--allow-unregistered-dialect", "--mlir-disable-threading", "--mlir-timing", "--verify-each=0"]
        flags += [f"--load-pass-plugin={BUILD / plugin}", f"--pass-pipeline=builtin.module({pipeline})"]
        return [programs / "mlir-opt", source, "-o", bench.scratch / output, *flags]

    def row(rewrites: int) -> list[str]:
        source.write_text("\n".join(lines(20_000, rewrites)))
        ours = command("pdll/five.so", "graft{passes=five}", "graft.mlir")
        theirs = command("pdll/pdll-peer.so", f"pdll{{patterns={patterns}}}", "pdll.mlir")
        graft, peer = (usage.seconds for usage in in_turns([ours, theirs], 3 * bench.runs, pass_time))
        is_same = filecmp.cmp(bench.scratch / "graft.mlir", bench.scratch / "pdll.mlir", shallow=False)
        return [f"{rewrites:,}", duration(graft), duration(peer), f"{graft / peer:.2f}", "yes" if is_same else "NO"]

    table(["Rewrites", "Graft", "PDLL", "Ratio", "Same text"], map(row, [5000, 500]))
