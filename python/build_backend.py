"""What pip calls. Wheels come from `./dev wheel`, which sets up the toolchain; the rest is scikit-build-core's."""

from __future__ import annotations

import contextlib
import os
import platform
import subprocess
import sys
import sysconfig
from pathlib import Path

from scikit_build_core.build import build_editable, build_sdist, prepare_metadata_for_build_wheel

__all__ = ["build_editable", "build_sdist", "build_wheel", "prepare_metadata_for_build_wheel"]

DEV = Path(__file__).resolve().parents[1] / "dev"
NOTICE = "graft: fetching a compiler from conda-forge and building, up to 15 minutes on two cores; pip -v shows it"


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    if (sys.platform, platform.machine(), sys.implementation.name) != ("linux", "x86_64", "cpython"):
        raise SystemExit("graft: it builds only for CPython on Linux on x86-64")
    if sysconfig.get_config_var("Py_GIL_DISABLED"):
        raise SystemExit("graft: it does not build for a Python without the GIL")
    print(NOTICE, file=sys.stderr, flush=True)
    # pip shows what a build prints only once it has failed.
    with contextlib.suppress(OSError), open("/dev/tty", "w") as terminal:
        print(f"\n{NOTICE}", file=terminal)

    # pip's isolation is meant for this Python, and not for the toolchain's.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    python = "3.11" if sys.version_info < (3, 12) else "3.12"
    command = ["bash", str(DEV), "wheel", "--python", python, "--output", wheel_directory]
    done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode:
        raise SystemExit("graft: the build failed; the cause is above")
    return Path(done.stdout.splitlines()[-1]).name
