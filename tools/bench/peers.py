"""The other optimizers, in an environment of their own."""

from __future__ import annotations

import functools
import subprocess
from pathlib import Path

from bench.measure import ROOT, Command

HERE = Path(__file__).parent
OPTIMIZERS = ["ort-basic", "onnxslim", "onnxsim", "onnxoptimizer", "onnxscript"]


@functools.cache
def python() -> Path:
    created = subprocess.run(
        [ROOT / "dev", "prefix", HERE / "peers.yml"], stdout=subprocess.PIPE, text=True, check=True
    )
    return Path(created.stdout.strip(), "bin", "python")


def job(name: str, *arguments: str | Path) -> Command:
    """A script of jobs/, run in that environment."""
    return [python(), HERE / "jobs" / f"{name}.py", *arguments]


def versions() -> str:
    return subprocess.run(job("optimize", "--versions"), stdout=subprocess.PIPE, text=True, check=True).stdout.strip()
