"""A lit configuration for your own rules. Copy it beside your tests, and run `lit -v` on the folder.

It needs `graft` and LLVM's `FileCheck` on PATH. `--param graft=FILE` names another `graft`, and `--param output=DIR`
a folder for what the tests write.
"""

import os
import tempfile
from pathlib import Path

import lit.formats

config = globals()["config"]
params = globals()["lit_config"].params

config.name = "rules"
config.test_format = lit.formats.ShTest()
config.suffixes = [".onnxtxt", ".test"]
config.test_source_root = str(Path(__file__).parent)
config.test_exec_root = params.get("output", str(Path(tempfile.gettempdir(), f"graft-rule-tests-{os.getuid()}")))
if "graft" in params:
    folder = Path(params["graft"]).resolve().parent
    config.environment["PATH"] = os.pathsep.join([str(folder), os.environ["PATH"]])
