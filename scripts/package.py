"""Makes an archive of the last build that runs wherever it is unpacked, with the environment's libraries in it."""

from __future__ import annotations

import argparse
import os
import platform
import shutil
import tempfile
from pathlib import Path

from credits import credit, libraries_needed_by
from environment import ENVIRONMENT, ROOT, output_of

# Apart from lib/, so that a host which links Graft does not find them before its own.
BUNDLED = Path("lib", "graft", "deps")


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
