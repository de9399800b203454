"""A graph with its encodings."""

from __future__ import annotations

import os
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, Protocol, TypeAlias

from graft import _native
from graft._arguments import InputValues, Names, Paths, StrPath, load_driver, passes_of, path_of
from graft._nodes import NodePass, visitor_for

if TYPE_CHECKING:
    import onnx


class ModelProto(Protocol):
    def SerializeToString(self) -> bytes: ...


@dataclass(frozen=True)
class Files:
    """What was written. `data` and `encodings` are None where there is no such file."""

    model: Path
    data: Path | None
    encodings: Path | None


class Model:
    """An ONNX model and, if it has them, its quantization encodings, which follow every change."""

    _snapshot: _native.Snapshot

    def __init__(self, source: Source) -> None:
        """From a path, a serialized model, an `onnx.ModelProto`, or another Model, which is copied."""
        if isinstance(source, Model):
            self._snapshot = source._snapshot
        elif isinstance(source, str | os.PathLike):
            self._snapshot = _native.load(path_of(source), None, None)
        elif isinstance(source, bytes):
            self._snapshot = _native.decode(source)
        elif hasattr(source, "SerializeToString"):
            self._snapshot = _native.decode(source.SerializeToString())
        else:
            raise TypeError(f"expected a Model, a path, bytes or a ModelProto, not {type(source).__name__}")

    @classmethod
    def load(
        cls,
        path: StrPath,
        encodings: StrPath | None = None,
        *,
        block_order: Literal["channel", "tensor"] | None = None,
    ) -> Model:
        """Reads an .onnx or .onnxtxt file. Up to 2 GB of its files are read at once, and may then change.

        `block_order` says how encodings before 2.0.0 list the blocks of a matrix, where their producer does not.
        """
        if block_order not in (None, "channel", "tensor"):
            raise ValueError(f"block_order must be 'channel' or 'tensor', not {block_order!r}")
        order = None if block_order is None else _native.BlockOrder[block_order]
        return cls._of(_native.load(path_of(path), None if encodings is None else path_of(encodings), order))

    @classmethod
    def parse(cls, text: str) -> Model:
        """Reads ONNX's text syntax."""
        return cls._of(_native.parse(text))

    @classmethod
    def _of(cls, snapshot: _native.Snapshot) -> Model:
        model = cls.__new__(cls)
        model._snapshot = snapshot
        return model

    def copy(self) -> Model:
        """Takes no time, and shares the weights."""
        return self._of(self._snapshot)

    def __deepcopy__(self, memo: object) -> Model:
        return self.copy()

    def apply(
        self,
        passes: Names | NodePass,
        *,
        rules: Paths = (),
        include: Paths = (),
        plugins: Paths = (),
        enable: Names = (),
        skip: Names = (),
        fast_math: bool = False,
        trust_dim_names: bool = False,
        set: InputValues | None = None,
        **settings: object,
    ) -> int:
        """Runs passes, or offers each node to a function, and returns the number of changes.

        After an exception the model is as it was. The keywords are those of `optimize`.
        """
        driver = load_driver(
            set,
            passes=None if callable(passes) else passes_of(passes),
            rules=rules,
            include=include,
            plugins=plugins,
            enable=enable,
            skip=skip,
            fast_math=fast_math,
            trust_dim_names=trust_dim_names,
            **settings,
        )
        visit = visitor_for(passes) if callable(passes) else None
        self._snapshot, changes = driver.apply(self._snapshot, getattr(passes, "__name__", "python"), visit)
        return changes

    def operators(self) -> Counter[str]:
        """The number of nodes of each operator in the main graph."""
        return Counter(self._snapshot.operators())

    def save(self, path: StrPath, *, external_data: bool = False) -> Files:
        """Writes the model, and its encodings beside it. After an exception the old files are as they were.

        The weights get a file of their own with `external_data`, or if the model would pass 2 GB.
        """
        data, encodings = self._snapshot.save(path_of(path), bool(external_data))
        return Files(Path(path), Path(data) if data else None, Path(encodings) if encodings else None)

    def export(self, folder: StrPath, prefix: str, *, external_data: bool = False) -> Files:
        """Saves as PREFIX.onnx in `folder`, which is made if need be."""
        if not prefix or os.sep in prefix:
            raise ValueError(f"the prefix must be a file's name, not {prefix!r}")
        os.makedirs(folder, exist_ok=True)
        return self.save(Path(folder, f"{prefix}.onnx"), external_data=external_data)

    def to_bytes(self) -> bytes:
        """A serialized ModelProto with all its weights, which cannot pass 2 GB."""
        return self._snapshot.serialize(False)

    def to_text(self) -> str:
        return self._snapshot.serialize(True).decode(errors="backslashreplace")

    def to_proto(self) -> onnx.ModelProto:
        """Needs the `onnx` package."""
        import onnx

        return onnx.ModelProto.FromString(self.to_bytes())


Source: TypeAlias = Model | StrPath | bytes | ModelProto
