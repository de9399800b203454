"""Golden tests of the plugin for mlir-opt. `./dev test-mlir` runs them."""

import os
from pathlib import Path

import lit.formats

config = globals()["config"]
root = Path(__file__).resolve().parents[2]
program = Path(globals()["lit_config"].params["mlir"], "bin", "mlir-opt")
plugin = root / "build" / "mlir" / "graft-mlir.so"

config.name = "graft-mlir"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir"]
config.test_source_root = str(root / "test" / "mlir")
config.test_exec_root = str(root / "build" / "mlir" / "test")
config.environment["PATH"] = os.environ["PATH"]
config.substitutions.append(("%opt", f"{program} --load-pass-plugin={plugin} --allow-unregistered-dialect"))
config.substitutions.append(("%root", str(root)))
