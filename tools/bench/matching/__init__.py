"""What the number of rules costs, and what interpreting them does."""

from __future__ import annotations

import subprocess

from bench.measure import ROOT, Bench

PROGRAM = "graft-bench-matching"


def matching(bench: Bench) -> None:
    """10 rules, 1,000 rules and the standard library on deep-80, compiled and interpreted."""
    subprocess.run([ROOT / "dev", "build", "--quiet", PROGRAM], check=True)
    subprocess.run([ROOT / "build" / "bin" / PROGRAM, bench.model("deep-80.ts.onnx"), str(bench.runs)], check=True)
    print()
