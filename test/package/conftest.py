import os
import subprocess
from pathlib import Path

import onnx
import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("GRAFT_BUILD", ROOT / "build"))
EXAMPLE = ROOT / "examples" / "bert.onnx"


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stdout[-4000:] + done.stderr[-4000:]
    return done.stdout


def build(source, folder, *flags, env=None):
    run("cmake", "-S", source, "-B", folder, "-G", "Ninja", *flags, env=env)
    run("cmake", "--build", folder, "--parallel", os.cpu_count(), env=env)
    return folder


def operators(path):
    return [node.op_type for node in onnx.load(path).graph.node]


def assert_optimized(path):
    assert len(operators(path)) < len(operators(EXAMPLE)) / 2
    run(BUILD / "bin" / "graft", "verify", EXAMPLE, path)


@pytest.fixture(scope="session")
def installed(tmp_path_factory):
    """Installed in one place, and then moved."""
    folder = tmp_path_factory.mktemp("installed")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "graft")
