"""Runs libFuzzer on one reader, starting from the inputs of the tests. Its corpus stays in build/fuzz."""

from __future__ import annotations

import argparse
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

import onnx

ROOT = Path(__file__).resolve().parents[1]
LARGEST = 8192


def with_constant_inputs(path: Path) -> Iterator[onnx.ModelProto]:
    """One of ONNX's own cases, as its inputs become constants: first all but one, for shapes, then all, for folding."""
    model = onnx.load(path)
    for index, value in reversed(list(enumerate(model.graph.input))):
        stored = path.parent / "test_data_set_0" / f"input_{index}.pb"
        if index == 0:
            yield model
        if not value.type.HasField("tensor_type") or not stored.exists() or stored.stat().st_size > LARGEST:
            return
        tensor = onnx.numpy_helper.to_array(onnx.load_tensor(stored))
        kind = value.type.tensor_type.elem_type
        model.graph.initializer.append(onnx.helper.make_tensor(value.name, kind, tensor.shape, tensor))
        del model.graph.input[index]
    yield model


def models() -> Iterator[bytes]:
    for path in (ROOT / "test").rglob("*.onnxtxt"):
        for text in re.split(r"^(?://|#)--- .*", path.read_text(errors="replace"), flags=re.MULTILINE):
            bare = re.sub(r"^\s*#.*", "", text, flags=re.MULTILINE).strip()
            yield bare.encode()
            try:
                yield onnx.parser.parse_model(bare).SerializeToString()
            except onnx.parser.ParseError:
                continue
    for path in Path(onnx.__file__).parent.glob("backend/test/data/*/*/model.onnx"):
        if path.stat().st_size <= LARGEST:
            yield path.read_bytes()
            yield from (onnx.printer.to_text(model).encode() for model in with_constant_inputs(path))


def encodings() -> Iterator[bytes]:
    yield from (re.sub(rb"\s+", b"", path.read_bytes()) for path in (ROOT / "test").rglob("*.encodings"))


def rules() -> Iterator[bytes]:
    """Also each paragraph alone, since short inputs run faster."""
    sources = [
        path.read_bytes() for folder in ("rules", "test", "examples") for path in (ROOT / folder).rglob("*.rules")
    ]
    for path in (ROOT / "test").rglob("*.test"):
        sources += re.findall(rb"(?ms)^#--- \S+\.rules\n(.*?)(?=^#--- |\Z)", path.read_bytes())
    for source in sources:
        text = re.sub(rb"(?m)^\s*#.*\n", b"\n", source)
        yield text
        yield from text.split(b"\n\n")


def dims() -> Iterator[bytes]:
    yield from [b"s + s", b"Min(64, s)", b"2*(h//2) % w", b"floor(h/2 - 1/2) + 1", b"max(a, -b**2) or c"]
    yield from [b"ceiling(a/3)", b"CeilDiv(a, b)", b"FloorDiv(a*b, b)", b"PythonMod(a, 9223372036854775807)"]


SEEDS = {function.__name__: function for function in (models, encodings, rules, dims)}


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev fuzz", description=__doc__)
    parser.add_argument("target", choices=SEEDS)
    parser.add_argument("--seconds", type=int, default=600)
    options, for_libfuzzer = parser.parse_known_args()

    corpus = ROOT / "build" / "fuzz" / options.target
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(SEEDS[options.target]()):
        if len(seed) <= LARGEST:
            (corpus / f"seed-{number}").write_bytes(seed)
    command = [ROOT / "build" / "sanitize" / "bin" / "graft-fuzz", f"--{options.target}", corpus]
    limits = [f"-max_total_time={options.seconds}", f"-max_len={LARGEST}", "-timeout=20", "-rss_limit_mb=4096"]
    artifacts = f"-artifact_prefix={corpus}."
    return subprocess.run([*map(str, command), *limits, artifacts, *for_libfuzzer], cwd=ROOT, check=False).returncode


if __name__ == "__main__":
    raise SystemExit(main())
