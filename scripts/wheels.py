"""Makes manylinux wheels, which need nothing of the build's environment, and prints their paths."""

from __future__ import annotations

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from credits import credit, libraries_needed_by
from environment import ENVIRONMENT, ROOT, environment_of

BUILD = (
    "import sys, scikit_build_core.build as b; b.build_wheel(sys.argv[1], {'cmake.define.GRAFT_CREDITS': sys.argv[2]})"
)
# The oldest that has the C++ library which libonnx's headers need: Ubuntu 22.04, Debian 12.
PLATFORM = "manylinux_2_35_x86_64"


def make_wheel(python: Path, auditwheel: Path, output: Path) -> Path:
    with tempfile.TemporaryDirectory() as folder:
        plain, repaired, credits = (Path(folder, name) for name in ("plain", "repaired", "credits"))
        credits.mkdir()
        loaded = {ENVIRONMENT / "lib" / name for name in ("libonnx.so", "libminiz.so")}
        credit(loaded.union(*map(libraries_needed_by, loaded)), credits)
        subprocess.run([python, "-c", BUILD, plain, credits], cwd=ROOT, stdout=sys.stderr, check=True)
        repair: list[str | Path] = [auditwheel, "repair", "--plat", PLATFORM, "--ldpaths", ENVIRONMENT / "lib"]
        # The toolchain's start-up code asks for x86-64-v2.
        repair.append("--disable-isa-ext-check")
        subprocess.run([*repair, "--wheel-dir", repaired, *plain.iterdir()], stdout=sys.stderr, check=True)
        return Path(shutil.copy(next(repaired.iterdir()), output))


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev wheel", description=__doc__)
    parser.add_argument("--python", choices=["3.11", "3.12"], help="only this one; 3.12's serves later ones too")
    parser.add_argument("--output", type=Path, default=ROOT / "dist", help="the folder for the wheels")
    options = parser.parse_args()
    options.output.mkdir(parents=True, exist_ok=True)
    tools = environment_of(ROOT / "python" / "wheel.yml") / "bin"
    for version, python in {"3.11": Path(sys.executable), "3.12": tools / "python"}.items():
        if options.python in (None, version):
            print(make_wheel(python, tools / "auditwheel", options.output), flush=True)


if __name__ == "__main__":
    main()
