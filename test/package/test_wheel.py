"""The Python module as pip installs it, from outside the checkout."""

import os
import sys

import pytest
from conftest import EXAMPLE, ROOT, assert_optimized, build, run

pytestmark = pytest.mark.slow

PIP = [sys.executable, "-m", "pip"]
USE = """
import sys
for name in sys.argv[2:]:
    __import__(name)
import graft, onnx, onnxruntime

assert all(module.__file__.startswith(sys.prefix) for module in (graft, onnx, onnxruntime) if sys.argv[2:])
model = graft.optimize(onnx.load(sys.argv[1]), verify=True)
model.apply("onnx-check{full}")
onnx.checker.check_model(graft.Model.parse(model.to_text()).to_proto(), full_check=True)
onnxruntime.InferenceSession(model.save("out.onnx").model)
"""


def assert_works(python, folder, *first_imports):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    run(python, "-c", USE, EXAMPLE, *first_imports, cwd=folder, env=environment)
    assert_optimized(folder / "out.onnx")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(*PIP, "wheel", "--no-build-isolation", "--no-deps", "--wheel-dir", folder, ROOT)
    return next(folder.glob("onnx_graft-*.whl"))


def test_wheel(wheel, tmp_path):
    run(*PIP, "install", "--no-deps", "--target", tmp_path, wheel)
    assert (tmp_path / "graft" / "py.typed").exists() and (tmp_path / "graft" / "_native.pyi").exists()
    assert_works(sys.executable, tmp_path)


def test_plugin_of_the_installed_package(wheel, installed, tmp_path):
    plugin = build(ROOT / "examples" / "plugin", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={installed}") / "npu.so"
    run(*PIP, "install", "--no-deps", "--target", tmp_path, wheel)
    (tmp_path / "m.onnxtxt").write_text(
        '<ir_version: 10, opset_import: ["": 21]> g (float[2,1] x) => (float[2,2] y) <float[1,2] w = {1, 2}>'
        "{ p = MatMul(x, w) y = Relu(p) }"
    )
    code = f"import graft; print(*graft.optimize('m.onnxtxt', plugins='{plugin}', verify=True).operators())"
    assert run(sys.executable, "-c", code, cwd=tmp_path) == "com.acme::MatMulRelu\n"


def test_git_url(tmp_path):
    # pip clones into TMPDIR, and ccache knows the objects again if paths are taken relative to it.
    (scratch := tmp_path / "scratch").mkdir()
    environment = os.environ | {"TMPDIR": str(scratch), "CCACHE_BASEDIR": str(scratch)}
    run(*PIP, "install", "--no-build-isolation", "--no-deps", "-t", tmp_path, f"git+file://{ROOT}", env=environment)
    assert_works(sys.executable, tmp_path)


def test_beside_the_packages_of_pypi(wheel, tmp_path):
    """It downloads them."""
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv")
    python = tmp_path / "venv" / "bin" / "python"
    run(*PIP, "--python", python, "install", "--no-compile", wheel, "onnx", "onnxruntime")
    assert_works(python, tmp_path, "graft", "onnx", "onnxruntime")
    assert_works(python, tmp_path, "onnxruntime", "onnx", "graft")
