"""The lit configuration for golden tests of your own rules: `lit -v THIS_FOLDER --param tests=YOUR_FOLDER`.

`--param graft=FILE` names the program, `output=DIR` a folder for what the tests write, and `plugins=A:B` the
plugins to load. LLVM's FileCheck must be on PATH, or in the folder where conda or Debian keeps it.
"""

import os
import shutil
import sys
import tempfile
from pathlib import Path

import lit.formats

config = globals()["config"]
lit_config = globals()["lit_config"]
params = lit_config.params

if "tests" not in params:
    lit_config.fatal("name the folder of the tests with --param tests=FOLDER")

config.name = "rules"
config.test_format = lit.formats.ShTest()
config.suffixes = [".onnxtxt", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(Path(params["tests"]).resolve())
config.test_exec_root = params.get("output", str(Path(tempfile.gettempdir(), f"graft-rule-tests-{os.getuid()}")))
config.environment["GRAFT_PLUGIN_PATH"] = params.get("plugins") or os.environ.get("GRAFT_PLUGIN_PATH", "")

programs = Path(params["graft"]).resolve().parent if "graft" in params else Path(__file__).resolve().parents[3] / "bin"
llvm = [Path(sys.prefix, "libexec", "llvm"), *sorted(Path("/usr/lib").glob("llvm-*/bin"), reverse=True)]
config.environment["PATH"] = os.pathsep.join(map(str, [programs, os.environ["PATH"], *llvm]))
if not shutil.which("FileCheck", path=config.environment["PATH"]):
    lit_config.fatal("LLVM's FileCheck is not on PATH; it is in conda-forge's llvm-tools and Debian's llvm")
