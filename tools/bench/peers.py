"""The other optimizers, in an environment of their own."""

from __future__ import annotations

import functools
import subprocess
from pathlib import Path

from bench.measure import Command, programs_of

HERE = Path(__file__).parent
OPTIMIZERS = ["ort-basic", "onnxslim", "onnxsim", "onnxoptimizer", "onnxscript"]


@functools.cache
def python() -> Path:
    return programs_of(HERE / "peers.yml") / "python"


def job(name: str, *arguments: str | Path) -> Command:
    """A script of jobs/, run in that environment."""
    return [python(), HERE / "jobs" / f"{name}.py", *arguments]


def versions() -> str:
    return subprocess.run(job("optimize", "--versions"), stdout=subprocess.PIPE, text=True, check=True).stdout.strip()
