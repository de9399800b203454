"""The environment's libraries that Graft ships, and their licences."""

from __future__ import annotations

import json
import re
import shutil
from pathlib import Path

from environment import ENVIRONMENT, output_of

COMPILED_IN = ("antlr-cpp-runtime", "cli11", "llvmdev", "nanobind", "rapidjson", "zlib")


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
        if names.intersection(package["files"]) or package["name"] in COMPILED_IN:
            lines.append(f"{package['name']} {package['version']}: {package.get('license', 'see its project')}\n")
            texts = Path(package.get("extracted_package_dir", ""), "info", "licenses")
            if texts.is_dir():
                shutil.copytree(texts, target / "licenses" / package["name"])
    (target / "THIRD-PARTY").write_text("".join(lines))
