"""From what callers write to what the native module takes."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from graft import _native

StrPath: TypeAlias = str | os.PathLike[str]
Paths: TypeAlias = StrPath | Iterable[StrPath]
Params: TypeAlias = Mapping[str, object]
Names: TypeAlias = str | Iterable[str]
InputValues: TypeAlias = Mapping[str, ArrayLike | StrPath]

_SAME_NAMES = "bool float16 int8 int16 int32 int64 uint8 uint16 uint32 uint64 complex64 complex128"
DTYPES = {name: np.dtype(name) for name in _SAME_NAMES.split()} | {"float": np.dtype("f4"), "double": np.dtype("f8")}
_ELEMENT_TYPES = {dtype.name: name for name, dtype in DTYPES.items()}


def path_of(path: StrPath | bytes) -> str:
    text = os.fsdecode(path)
    if "\0" in text:
        raise ValueError(f"the path {text!r} holds a null character")
    return text


def paths_of(paths: Paths) -> list[str]:
    return [path_of(paths)] if isinstance(paths, str | os.PathLike) else [path_of(path) for path in paths]


def names_of(names: Names) -> list[str]:
    return [name.strip() for name in names.split(",") if name.strip()] if isinstance(names, str) else list(names)


def texts_of(value: object, is_list: bool) -> list[bytes]:
    """A setting's value as the arguments that its flag would take: {"x": [1, 3]} is "x=1,3"."""
    items: Iterable[object]
    if isinstance(value, Mapping):
        items = [f"{name}={_joined(each)}" for name, each in value.items()]
    elif isinstance(value, str | bytes) or not isinstance(value, Iterable):
        items = names_of(value) if is_list and isinstance(value, str) else [value]
    else:
        items = value
    return [
        os.fsencode(path_of(item) if isinstance(item, bytes | os.PathLike) else path_of(str(item))) for item in items
    ]


def _joined(value: object) -> str:
    return ",".join(map(str, value)) if isinstance(value, Iterable) and not isinstance(value, str) else str(value)


def params_of(params: Params | None) -> dict[str, str]:
    """Each value as a rule would write it, so that "32" is not taken for a number."""
    return {
        name: json.dumps(value.tolist() if isinstance(value, np.generic | np.ndarray) else value, ensure_ascii=False)
        for name, value in (params or {}).items()
    }


def passes_of(passes: Names) -> str:
    return passes if isinstance(passes, str) else ",".join(passes)


def tensor_of(data: ArrayLike) -> _native.Tensor:
    array = np.asarray(data)
    if array.dtype.name not in _ELEMENT_TYPES:
        raise TypeError(f"an array of {array.dtype} cannot be given to Graft")
    element_type = _ELEMENT_TYPES[array.dtype.name]
    return _native.Tensor(element_type, array.shape, array.astype(DTYPES[element_type], copy=False).tobytes())


def load_driver(set: InputValues | None = None, **settings: object) -> _native.Driver:
    """Of the values in `set`, text and paths mean what they do in the flag. All else goes as an array."""
    values = set or {}
    texts = {name: path_of(value) for name, value in values.items() if isinstance(value, str | os.PathLike)}
    driver = _native.load_driver(set=texts, **settings)
    for name, value in values.items():
        if not isinstance(value, str | os.PathLike):
            driver.set_input(name, tensor_of(value))
    return driver
