"""Errors and warnings. The native module makes and raises them."""

from __future__ import annotations

import sys
import warnings
from dataclasses import dataclass, field
from types import FrameType


@dataclass(frozen=True)
class Diagnostic:
    """Where something is wrong, and why. As a string, it is what the `graft` program would print."""

    place: str
    message: str
    notes: tuple[Diagnostic, ...]
    _text: str = field(repr=False)

    def __str__(self) -> str:
        return self._text.rstrip("\n")


class _Diagnosed(Exception):
    def __init__(self, diagnostic: Diagnostic) -> None:
        super().__init__(diagnostic)
        self.diagnostic = diagnostic


class Error(_Diagnosed):
    """A model or a rule file is bad, or a step cannot be done. See `diagnostic`."""

    __module__ = "graft"


class MismatchError(Error):
    """Two models give different results."""

    __module__ = "graft"


class GraftWarning(_Diagnosed, UserWarning):
    """Something was not understood, or was left alone. See `diagnostic`."""

    __module__ = "graft"


def warn(diagnostic: Diagnostic) -> None:
    """Blames the nearest caller outside this package."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(GraftWarning(diagnostic), stacklevel=level)
