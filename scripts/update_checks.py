"""Writes or refreshes the CHECK lines of golden tests.

Each test runs under lit as usual, but with a FileCheck that only records what it is given. The test's lines for each
prefix are then replaced by that output. Read the difference before you commit it: it is now what is expected.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

BANNER = "# Written by update_checks.py."


def record(log: Path, arguments: list[str]) -> None:
    """Stands in for FileCheck."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--check-prefix", "-check-prefix", "--check-prefixes", "-check-prefixes", default="CHECK")
    parser.add_argument("--input-file", "-input-file", type=Path)
    options, _ = parser.parse_known_args(arguments)
    text = options.input_file.read_text() if options.input_file else sys.stdin.read()
    with log.open("a") as file:
        print(json.dumps([options.check_prefix, text]), file=file)


def outputs_of(test: Path) -> dict[str, str]:
    """What the test hands to FileCheck, by prefix."""
    with tempfile.TemporaryDirectory() as folder:
        log, stand_in = Path(folder, "log"), Path(folder, "FileCheck")
        log.touch()
        stand_in.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, __file__, "--record", str(log)])} "$@"\n')
        stand_in.chmod(0o755)
        environment = os.environ | {"PATH": os.pathsep.join([folder, os.environ["PATH"]])}
        done = subprocess.run(["lit", "-v", str(test)], env=environment, capture_output=True, text=True, check=False)
        if done.returncode:
            raise SystemExit(f"{done.stdout}{done.stderr}{test}: error: a RUN line fails, so the test is left as it is")
        calls = [json.loads(line) for line in log.read_text().splitlines()]
    outputs: dict[str, str] = {}
    for prefix, text in calls:
        if "," in prefix or outputs.setdefault(prefix, text) != text:
            raise SystemExit(f"{test}: error: the prefix {prefix} is shared by outputs that differ; give each its own")
    if not outputs:
        raise SystemExit(f"{test}: error: no RUN line calls FileCheck")
    return outputs


def check_lines(prefix: str, output: str) -> list[str]:
    lines, suffix = [], ""
    for line in output.splitlines():
        if line.strip():
            literal = "{LITERAL}" if "[[" in line or "{{" in line else ""
            lines.append(f"# {prefix}{suffix}{literal}:".ljust(len(prefix) + 8) + " " + line.rstrip())
        suffix = "-NEXT" if line.strip() else ""
    return lines


def update(test: Path) -> None:
    outputs = outputs_of(test)
    directive = re.compile(rf"\s*# *({'|'.join(map(re.escape, outputs))})(-[A-Z]+(-\d+)?)?(\{{LITERAL\}})?:")
    kept = [line for line in test.read_text().splitlines() if line != BANNER and not directive.match(line)]
    checks = [line for prefix, output in outputs.items() for line in check_lines(prefix, output)]
    test.write_text("\n".join(kept).rstrip() + "\n\n" + "\n".join([BANNER, *checks]) + "\n")


def main() -> None:
    if sys.argv[1:2] == ["--record"]:
        record(Path(sys.argv[2]), sys.argv[3:])
        return
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tests", nargs="+", type=Path)
    for test in parser.parse_args().tests:
        update(test)


if __name__ == "__main__":
    main()
