"""Graft as pip installs it, in plain virtual environments outside the checkout. They download from PyPI."""

import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from conftest import EXAMPLE, ROOT, assert_optimized, build, run

pytestmark = pytest.mark.slow

PROVE = ["check", "--prove", "std/transposes.rules", "--rule", "merge_transposes", "--trials", "20"]
USE = """
import sys
for name in sys.argv[2:]:
    __import__(name)
import graft, onnx, onnxruntime

model = graft.optimize(onnx.load(sys.argv[1]), verify=True)
model.apply("onnx-check{full}")
onnx.checker.check_model(graft.Model.parse(model.to_text()).to_proto(), full_check=True)
onnxruntime.InferenceSession(model.save("out.onnx").model)
"""


def environment_with(requirement, folder, python=sys.executable, env=None):
    """Gives its bin/."""
    run(python, "-m", "venv", folder / "venv")
    run(folder / "venv" / "bin" / "pip", "install", "--no-compile", *requirement, env=env)
    return folder / "venv" / "bin"


def assert_commands_work(programs, folder):
    trace = {"LD_DEBUG": "files", "LD_DEBUG_OUTPUT": str(folder / "loaded")}
    run(programs / "graft", "convert", EXAMPLE, "-o", "in.onnxtxt", cwd=folder, env={})
    run(programs / "graft", "opt", "in.onnxtxt", "-o", "out.onnx", "--verify", cwd=folder, env=trace)
    assert_optimized(folder / "out.onnx")
    assert str(folder / "venv") in next(folder.glob("loaded.*")).read_text()
    assert "  proved" in run(programs / "graft", *PROVE, cwd=folder, env={})


@pytest.fixture(scope="module")
def wheels(tmp_path_factory):
    older, newer = map(Path, run(ROOT / "dev", "wheel", "--output", tmp_path_factory.mktemp("dist")).splitlines())
    assert "cp311-cp311-manylinux" in older.name and "cp312-abi3-manylinux" in newer.name
    return older, newer


def test_contents(wheels):
    for wheel in map(zipfile.ZipFile, wheels):
        names = wheel.namelist()
        assert "graft/py.typed" in names and any("licenses/libprotobuf/" in name for name in names)
        assert b"# Graft" in wheel.read(next(name for name in names if name.endswith("METADATA")))
        for name in names:
            assert not name.startswith("graft/") or sys.prefix.encode() not in wheel.read(name), name


def test_features_name_their_extras(wheels, tmp_path):
    graft = environment_with([wheels[0]], tmp_path) / "graft"
    said = subprocess.run([graft, "opt", EXAMPLE, "--verify"], capture_output=True, text=True, env={}, check=False)
    assert said.returncode == 1 and "pip install 'onnx-graft[verify]'" in said.stderr
    run(graft.with_name("pip"), "install", f"{wheels[0]}[verify]")
    # The system may have a Z3 of its own.
    said = subprocess.run([graft, *PROVE], capture_output=True, text=True, env={"GRAFT_Z3": "none"}, check=False)
    assert said.returncode == 1 and "pip install 'onnx-graft[prove]'" in said.stderr


@pytest.mark.parametrize("is_newer", [False, True])
def test_wheel_beside_the_packages_of_pypi(wheels, is_newer, tmp_path):
    newer = Path(run(ROOT / "dev", "prefix", ROOT / "python" / "wheel.yml").strip(), "bin", "python")
    programs = environment_with([f"{wheels[is_newer]}[prove]", "onnx"], tmp_path, newer if is_newer else sys.executable)
    assert_commands_work(programs, tmp_path)
    for order in (["graft", "onnx", "onnxruntime"], ["onnxruntime", "onnx", "graft"]):
        run(programs / "python", "-c", USE, EXAMPLE, *order, cwd=tmp_path, env={})
        assert_optimized(tmp_path / "out.onnx")


def test_plugin_of_the_installed_package(wheels, installed, tmp_path):
    plugin = build(ROOT / "examples" / "plugin", tmp_path / "build", f"-DCMAKE_PREFIX_PATH={installed}") / "npu.so"
    programs = environment_with([f"{wheels[0]}[verify]"], tmp_path)
    (tmp_path / "m.onnxtxt").write_text(
        '<ir_version: 10, opset_import: ["": 21]> g (float[2,1] x) => (float[2,2] y) <float[1,2] w = {1, 2}>'
        "{ p = MatMul(x, w) y = Relu(p) }"
    )
    code = f"import graft; print(*graft.optimize('m.onnxtxt', plugins='{plugin}', verify=True).operators())"
    assert run(programs / "python", "-c", code, cwd=tmp_path) == "com.acme::MatMulRelu\n"
    assert "MatMulRelu" in run(programs / "graft", "opt", "m.onnxtxt", "--plugin", plugin, cwd=tmp_path)


def test_git_url(tmp_path):
    conda = next(filter(None, map(shutil.which, ["micromamba", "mamba", "conda"])))
    toolchain = ("CC", "CXX", "CMAKE_PREFIX_PATH", "CONDA_PREFIX")
    plain = {name: value for name, value in os.environ.items() if name not in toolchain}
    plain["PATH"] = f"{Path(conda).parent}:/usr/bin:/bin"
    assert_commands_work(
        environment_with([f"onnx-graft[prove] @ git+file://localhost{ROOT}"], tmp_path, env=plain), tmp_path
    )
