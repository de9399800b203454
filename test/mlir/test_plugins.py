"""Plugins for mlir-opt as their users build and run them."""

import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
MLIR = Path(os.environ["GRAFT_MLIR"])
BUILD = ROOT / "build" / "mlir"


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-4000:]
    return done.stdout


def mlir_opt(plugin, pipeline, *arguments, **options):
    flags = [f"--load-pass-plugin={plugin}", "--allow-unregistered-dialect", "-p", f"builtin.module({pipeline})"]
    return run(MLIR / "bin" / "mlir-opt", *flags, *arguments, **options)


def test_plugin_from_compiled_rules(tmp_path):
    flags = [
        f"-DCMAKE_PREFIX_PATH={BUILD / 'graft'};{MLIR}",
        f"-DCMAKE_CXX_COMPILER={MLIR}/bin/x86_64-conda-linux-gnu-g++",
    ]
    run("cmake", "-S", ROOT / "examples" / "mlir_plugin", "-B", tmp_path, "-G", "Ninja", *flags)
    run("cmake", "--build", tmp_path)
    source = """func.func @f(%x: tensor<2x1xf32>) -> tensor<2x2xf32> {
      %w = "onnx.Constant"() {value = dense<[[1.0, 2.0]]> : tensor<1x2xf32>} : () -> tensor<1x2xf32>
      %p = "onnx.MatMul"(%x, %w) : (tensor<2x1xf32>, tensor<1x2xf32>) -> tensor<2x2xf32>
      %y = "onnx.Relu"(%p) : (tensor<2x2xf32>) -> tensor<2x2xf32>
      return %y : tensor<2x2xf32> }"""
    assert 'function_name = "MatMulRelu"' in mlir_opt(tmp_path / "npu.so", "graft", input=source)


@pytest.mark.slow
def test_minilm_through_iree(tmp_path):
    """It downloads IREE and the model. With `pytest -s` it shows the operations."""
    tools = Path(run(ROOT / "dev", "prefix", Path(__file__).with_name("iree.yml")).strip(), "bin")
    helper = [tools / "python", Path(__file__).with_name("minilm.py")]
    run(*helper, "fetch", cwd=tmp_path)
    run(tools / "iree-import-onnx", "model.onnx", "--opset-version", "17", "-o", "imported.mlir", cwd=tmp_path)
    run(tools / "iree-opt", "--mlir-print-op-generic", "imported.mlir", "-o", "before.mlir", cwd=tmp_path)
    mlir_opt(BUILD / "graft-mlir.so", "graft", "before.mlir", "-o", "after.mlir", cwd=tmp_path)
    backend = ["--iree-hal-target-device=local", "--iree-hal-local-target-device-backends=llvm-cpu"]
    run(
        tools / "iree-compile",
        *backend,
        "--iree-llvmcpu-target-cpu=host",
        "after.mlir",
        "-o",
        "model.vmfb",
        cwd=tmp_path,
    )
    print(run(*helper, "compare", cwd=tmp_path))

    before, after = (
        len(re.findall(r'name = "onnx\.(?!Constant")', (tmp_path / name).read_text()))
        for name in ("before.mlir", "after.mlir")
    )
    run(ROOT / "build" / "bin" / "graft", "opt", "model.onnx", "-o", "out.onnx", cwd=tmp_path)
    print(f"operations: {before} before, {after} after; graft opt leaves {run(*helper, 'count', cwd=tmp_path)}")
    assert after < 0.7 * before
