"""Makes an archive of the last build that runs wherever it is unpacked, with the environment's libraries in it."""

from __future__ import annotations

import argparse
import json
import os
import platform
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = Path(os.environ["CONDA_PREFIX"]).resolve()
# Apart from lib/, so that a host which links Graft does not find them before its own.
BUNDLED = Path("lib", "graft", "deps")


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def libraries_needed_by(binary: Path) -> set[Path]:
    """Those of the environment; the system's C library stays the system's."""
    found = map(Path, re.findall(r"=> (/.*) \(0x", output_of("ldd", binary)))
    return {library for library in found if library.resolve().is_relative_to(ENVIRONMENT)}


def credit(libraries: set[Path], target: Path) -> None:
    """Lists the packages that the bundled libraries come from, and copies their licences."""
    names = {str(library.resolve().relative_to(ENVIRONMENT)) for library in libraries}
    lines = []
    for record in sorted((ENVIRONMENT / "conda-meta").glob("*.json")):
        package = json.loads(record.read_text())
        # These are compiled in.
        if names.intersection(package["files"]) or package["name"] in (
            "llvmdev",
            "antlr-cpp-runtime",
            "zlib",
            "rapidjson",
        ):
            lines.append(f"{package['name']} {package['version']}: {package.get('license', 'see its project')}\n")
            texts = Path(package.get("extracted_package_dir", ""), "info", "licenses")
            if texts.is_dir():
                shutil.copytree(texts, target / "licenses" / package["name"])
    (target / "THIRD-PARTY").write_text("".join(lines))


def assemble(build: Path, tree: Path) -> None:
    output_of("cmake", "--install", build, "--prefix", tree)
    loaded_on_use = [ENVIRONMENT / "lib" / name for name in ("libonnxruntime.so.1", "libz3.so")]
    programs = [tree / "bin" / name for name in ("graft", "graftc")]
    binaries = [*programs, *{library.resolve() for library in (tree / "lib").glob("*.so")}]
    libraries = set().union(*map(libraries_needed_by, [*binaries, *loaded_on_use]))

    (tree / BUNDLED).mkdir()
    binaries += [Path(shutil.copy(library, tree / BUNDLED)) for library in libraries]
    binaries += [Path(shutil.copy(library, tree / "lib")) for library in loaded_on_use]
    for binary in binaries:
        folders = [os.path.relpath(tree / folder, binary.parent) for folder in ("lib", BUNDLED)]
        output_of("patchelf", "--force-rpath", "--set-rpath", ":".join(f"$ORIGIN/{path}" for path in folders), binary)
    credit(libraries | set(loaded_on_use), tree / "share" / "doc" / "graft")


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev package", description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("--output", type=Path, default=ROOT / "dist", help="the folder for the archive")
    options = parser.parse_args()
    version = output_of(options.build / "bin" / "graft", "--version").split()[-1]
    name = f"graft-{version}-linux-{platform.machine()}"
    with tempfile.TemporaryDirectory() as scratch:
        assemble(options.build, Path(scratch, name))
        print(shutil.make_archive(str(options.output / name), "gztar", scratch, name))


if __name__ == "__main__":
    main()
