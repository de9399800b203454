#!/usr/bin/env python3
"""Writes or refreshes the CHECK lines of golden tests.

Each test runs under lit as usual, but with a FileCheck that only records what it is given. The test's lines for each
prefix are then replaced by that output. Names that Graft made up become FileCheck variables, so a test
does not change when they are numbered otherwise. Read the difference before you commit it: it is now what is expected.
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
# For tests that have no configuration of their own: the installed one, or the one beside this file.
HERE = Path(__file__).resolve().parent
CONFIGURATION = HERE if (HERE / "lit.cfg.py").exists() else HERE.parent / "share" / "graft" / "lit"
WORD = re.compile(r'"(?:[^"\\]|\\.)*"|\w+')
NAME = r'("[^"]*"|[A-Za-z0-9_]+)'


def record(log: Path, arguments: list[str]) -> None:
    """Stands in for FileCheck."""
    parser = argparse.ArgumentParser()
    parser.add_argument("--check-prefix", "-check-prefix", "--check-prefixes", "-check-prefixes", default="CHECK")
    parser.add_argument("--input-file", "-input-file", type=Path)
    options, _ = parser.parse_known_args(arguments)
    text = options.input_file.read_text() if options.input_file else sys.stdin.read()
    with log.open("a") as file:
        print(json.dumps([options.check_prefix, text]), file=file)


def lit_command(test: Path) -> list[str]:
    test = test.resolve()
    if any(next(folder.glob("lit*.cfg*"), None) for folder in test.parents):
        return ["lit", "-v", str(test)]
    return ["lit", "-v", str(CONFIGURATION / test.name), f"--param=tests={test.parent}"]


def outputs_of(test: Path) -> dict[str, str]:
    """What the test hands to FileCheck, by prefix."""
    with tempfile.TemporaryDirectory() as folder:
        log, stand_in = Path(folder, "log"), Path(folder, "FileCheck")
        log.touch()
        stand_in.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, __file__, "--record", str(log)])} "$@"\n')
        stand_in.chmod(0o755)
        environment = os.environ | {"PATH": os.pathsep.join([folder, os.environ["PATH"]])}
        done = subprocess.run(lit_command(test), env=environment, capture_output=True, text=True, check=False)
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


def generated_names(output: str, test: str) -> set[str]:
    """The values that a model defines, as results or as constants, and that the test does not mention."""
    results = re.findall(rf"(?m)^\s*(?:\[.*?\] )?((?:{NAME}, )*{NAME}) = \S", output)
    constants = re.findall(rf"(?m)^\s*<?\w+(?:\[.*?\])? {NAME} = [{{\[]", output)
    defined = {name for row in results for name in WORD.findall(row[0])} | set(constants)
    return defined - set(WORD.findall(test))


def check_lines(prefix: str, output: str, generated: set[str]) -> list[str]:
    variables: dict[str, str] = {}

    def pattern_for(piece: re.Match[str]) -> str:
        text = piece[0]
        if text not in generated:
            return re.sub(r"\[(?=\[)|\{(?=\{)", lambda mark: "{{[" + mark[0] + "]}}", text)
        if text in variables:
            return f"[[{variables[text]}]]"
        variables[text] = f"V{len(variables)}"
        return f"[[{variables[text]}:" + ('"[^"]*"' if text.startswith('"') else "[A-Za-z0-9_]+") + "]]"

    lines, suffix = [], ""
    for line in output.splitlines():
        if line.strip():
            pattern = re.sub(rf"{WORD.pattern}|\[+|\{{+", pattern_for, line.rstrip())
            lines.append(f"# {prefix}{suffix}:".ljust(len(prefix) + 8) + " " + pattern)
        suffix = "-NEXT" if line.strip() else ""
    return lines


def update(test: Path) -> None:
    outputs = outputs_of(test)
    directive = re.compile(rf"\s*# *({'|'.join(map(re.escape, outputs))})(-[A-Z]+(-\d+)?)?(\{{LITERAL\}})?:")
    kept = [line for line in test.read_text().splitlines() if line != BANNER and not directive.match(line)]
    code = "\n".join(line for line in kept if not line.lstrip().startswith("#"))
    checks = [line for key, text in outputs.items() for line in check_lines(key, text, generated_names(text, code))]
    test.write_text("\n".join(kept).rstrip() + "\n\n" + "\n".join([BANNER, *checks]) + "\n")


def main() -> None:
    if sys.argv[1:2] == ["--record"]:
        record(Path(sys.argv[2]), sys.argv[3:])
        return
    parser = argparse.ArgumentParser("graft-update-checks", description=__doc__)
    parser.add_argument("tests", nargs="+", type=Path)
    for test in parser.parse_args().tests:
        update(test)


if __name__ == "__main__":
    main()
