"""The `graft` command of the wheel. It is no part of the package, whose import takes longer than a whole run."""

import importlib.util
import os
import signal
import sys

# For each variable, the package of an extra, and the folder and the name of its library.
_LIBRARIES = {"GRAFT_ONNXRUNTIME": ("onnxruntime", "capi", "libonnxruntime.so"), "GRAFT_Z3": ("z3", "lib", "libz3.so")}


def _folder_of(package: str) -> str:
    spec = importlib.util.find_spec(package)
    return os.path.dirname(spec.origin) if spec and spec.origin else ""


def offer_libraries() -> None:
    """Names the libraries of the installed extras, unless the user has named others."""
    for variable, (package, subfolder, name) in _LIBRARIES.items():
        root = _folder_of(package)
        folder = os.path.join(root, subfolder)
        if root and os.path.isdir(folder) and not os.environ.get(variable):
            files = sorted(file for file in os.listdir(folder) if file.startswith(name))
            os.environ[variable] = os.path.join(folder, files[0]) if files else ""


def main() -> None:
    offer_libraries()
    # Python ignores these, and a program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(os.path.join(_folder_of("graft"), "graft"), ["graft", *sys.argv[1:]])
