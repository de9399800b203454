"""Golden tests. `./dev exec lit -v test/lit/FOLDER` runs some of them against the last build."""

import os
import sys
from pathlib import Path

import lit.formats

config = globals()["config"]
lit_config = globals()["lit_config"]

root = Path(__file__).resolve().parents[2]
build = Path(lit_config.params.get("build", root / "build"))

config.name = "graft"
config.test_format = lit.formats.ShTest()
config.suffixes = [".onnxtxt", ".rules", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = str(root / "test" / "lit")
config.test_exec_root = str(build / "test" / "lit")
config.environment["PATH"] = os.pathsep.join([str(build / "bin"), str(build / "test" / "bin"), os.environ["PATH"]])
if "onnxruntime" in lit_config.params:
    config.environment["GRAFT_ONNXRUNTIME"] = lit_config.params["onnxruntime"]
config.substitutions += [("%python", sys.executable), ("%root", str(root)), ("%build", str(build))]
config.substitutions.append(("%cxx", os.environ.get("CXX", "c++")))
