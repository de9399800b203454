"""Timing whole processes, and printing tables."""

from __future__ import annotations

import os
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
GRAFT = ROOT / "build" / "bin" / "graft"
LAUNCHER = ROOT / "build" / "bin" / "graft-bench-launch"
CACHE = Path(os.environ["CONDA_PREFIX"]).parent

Command = Sequence[str | Path]


def programs_of(description: Path) -> Path:
    """The `bin` folder of that environment, which is created on first use."""
    return Path(subprocess.check_output([ROOT / "dev", "prefix", description], text=True).strip(), "bin")


@dataclass
class Bench:
    """What a benchmark is given."""

    models: Path
    scratch: Path
    runs: int
    peer_limit: float

    def model(self, name: str) -> Path:
        found = next(self.models.rglob(name), None)
        if found is None:
            raise SystemExit(f"bench: there is no {name} under {self.models}; name its folder with --models")
        return found

    def opt(self, model: Path, *flags: str | Path) -> Command:
        return [GRAFT, "opt", model, "-o", self.scratch / "out.onnx", *flags]

    def time(self, command: Command, runs: int | None = None) -> Usage:
        """The median of several runs."""
        return median_of([run(command) for _ in range(runs or self.runs)])


@dataclass
class Usage:
    seconds: float
    megabytes: float
    said: str


def median_of(usages: Sequence[Usage]) -> Usage:
    """With the highest peak of memory."""
    return Usage(statistics.median(u.seconds for u in usages), max(u.megabytes for u in usages), usages[-1].said)


class Failed(Exception):
    """The command ended with an error."""


class TimedOut(Failed):
    """The command was stopped at its time limit."""


def run(command: Command, limit: float | None = None) -> Usage:
    """Wall time and peak resident memory of one process, with what it wrote."""
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        start = time.perf_counter()
        process = subprocess.Popen([LAUNCHER, *command], stdout=log, stderr=log, start_new_session=True)
        timer = threading.Timer(limit or 86400, os.killpg, [process.pid, 9])
        timer.start()
        process.wait()
        seconds = time.perf_counter() - start
        timer.cancel()
        log.seek(0)
        said = log.read()
    if limit and seconds >= limit:
        raise TimedOut(f"over {limit:.0f} s")
    if process.returncode:
        raise Failed(f"{' '.join(map(str, command))} failed:\n{said[-2000:]}")
    said, _, usage = said.rstrip().rpartition("\n")
    seconds, kilobytes = map(float, usage.split())
    return Usage(seconds, kilobytes / 1024, said)


def in_turns(commands: Sequence[Command], turns: int, once: Callable[[Command], Usage] = run) -> list[Usage]:
    """Each command's median, so that a change in the machine's load falls on all alike."""
    usages = [[once(command) for command in commands] for _ in range(turns)]
    return [median_of(column) for column in zip(*usages, strict=True)]


def duration(seconds: float) -> str:
    return f"{seconds * 1000:.3g} ms" if seconds < 1 else f"{seconds:.3g} s"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints Markdown, each row as soon as it is known."""
    print("| " + " | ".join(header) + " |\n|" + "---|" * len(header))
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
    print()
