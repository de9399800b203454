"""The environments that `./dev` makes."""

from __future__ import annotations

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = Path(os.environ["CONDA_PREFIX"]).resolve()


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def environment_of(description: Path) -> Path:
    """Its folder. It is created on first use."""
    return Path(output_of(ROOT / "dev", "prefix", description).strip())
