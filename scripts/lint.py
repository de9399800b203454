"""Runs clang-format and clang-tidy on C++, ruff on Python, and mypy on Python that is no test."""

from __future__ import annotations

import argparse
import functools
import hashlib
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from environment import ENVIRONMENT, ROOT, environment_of

BUILD = ROOT / "build"
# A file here says that clang-tidy passed a source file with exactly these headers, flags and checks.
PASSED = ENVIRONMENT / "var" / "tidy-passed"
ON_MLIR = [ROOT / "hosts" / "mlir", ROOT / "tools" / "bench" / "pdll"]
INCLUDE = re.compile(rb'^#include "([^"]+)"', re.MULTILINE)


def project_files() -> list[Path]:
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.run(listing, cwd=ROOT, capture_output=True, text=True, check=True).stdout.split("\0")
    return [path for name in names if (path := ROOT / name).is_file() and not path.is_symlink()]


def run(command: list[str], files: list[Path]) -> bool:
    return not files or subprocess.run([*command, *map(str, files)], cwd=ROOT, check=False).returncode == 0


@functools.cache
def compile_commands() -> dict[Path, str]:
    return {Path(row["file"]): row["command"] for row in json.loads((BUILD / "compile_commands.json").read_text())}


@functools.cache
def read(path: Path) -> bytes:
    return path.read_bytes()


def included_files(source: Path, folders: list[Path]) -> list[Path]:
    """The source file and the project's headers that it includes, at any depth."""
    found = [source]
    for file in found:
        for name in INCLUDE.findall(read(file)):
            candidates = (folder / name.decode() for folder in [file.parent, *folders])
            header = next((path for path in candidates if path.is_file()), None)
            if header and header not in found:
                found.append(header)
    return found


def fingerprint(source: Path) -> str:
    command = compile_commands().get(source, "")
    folders = [ROOT, ROOT / "include", *map(Path, re.findall(r"-I(\S+)", command))]
    digest = hashlib.sha256(command.replace(str(ROOT), "").encode() + read(ROOT / ".clang-tidy"))
    for file in included_files(source, folders):
        digest.update(read(file))
    return digest.hexdigest()


@functools.cache
def mlir_headers() -> Path:
    return environment_of(ROOT / "hosts" / "mlir" / "environment.yml") / "include"


def tidy(source: Path) -> bool:
    stamp = PASSED / fingerprint(source)
    if stamp.exists():
        return True
    # The compiler of the build gives the warnings; its flags mean nothing to Clang.
    command = ["clang-tidy", "-p", str(BUILD), "--quiet", "--extra-arg=-w", str(source)]
    if any(source.is_relative_to(folder) for folder in ON_MLIR):
        command.append(f"--extra-arg-before=-isystem{mlir_headers()}")
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode == 0:
        stamp.touch()
    else:
        print(done.stdout or done.stderr, flush=True)
    return done.returncode == 0


def tidy_all(sources: list[Path]) -> bool:
    PASSED.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(int(os.environ.get("GRAFT_JOBS", os.cpu_count() or 1))) as pool:
        return all(list(pool.map(tidy, sources)))


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev lint", description=__doc__)
    parser.add_argument("--fix", action="store_true", help="format the files, and apply ruff's fixes")
    parser.add_argument("paths", nargs="*", type=Path, help="files or folders; without any, the whole project")
    options = parser.parse_args()
    roots = [path.resolve() for path in options.paths] or [ROOT]
    files = [file for file in project_files() if any(file.is_relative_to(root) for root in roots)]
    cpp = [file for file in files if file.suffix in (".c", ".cpp", ".h")]
    python = [file for file in files if file.suffix in (".py", ".pyi")]
    typed = [file for file in python if not file.is_relative_to(ROOT / "test")]

    results = {
        "clang-format": run(["clang-format", *(["-i"] if options.fix else ["--dry-run", "--Werror"])], cpp),
        "ruff format": run(["ruff", "format", "--quiet", *([] if options.fix else ["--diff"])], python),
        "ruff check": run(["ruff", "check", "--quiet", *(["--fix"] if options.fix else [])], python),
        "mypy": run(["mypy", "--no-error-summary"], typed),
        "clang-tidy": tidy_all([file for file in cpp if file.suffix == ".cpp"]),
    }
    failed = [tool for tool, passed in results.items() if not passed]
    print(f"lint: {', '.join(failed)} failed" if failed else f"lint: {len(cpp) + len(python)} files are clean")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
