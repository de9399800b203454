"""Optimizes and rewrites ONNX models.

graft.optimize("model.onnx", verify=True).save("small.onnx")
"""

from graft import _native
from graft._accelerators import adapt_moe, resize, split_heads
from graft._diagnostics import Diagnostic, Error, GraftWarning, MismatchError
from graft._model import Files, Model
from graft._nodes import Node, Value
from graft._steps import RuleReport, check, infer_shapes, info, optimize, verify

__version__ = _native.version()

__all__ = [
    "Diagnostic",
    "Error",
    "Files",
    "GraftWarning",
    "MismatchError",
    "Model",
    "Node",
    "RuleReport",
    "Value",
    "adapt_moe",
    "check",
    "infer_shapes",
    "info",
    "optimize",
    "resize",
    "split_heads",
    "verify",
]
