"""The default pipeline: against the peers, and as models grow."""

from __future__ import annotations

import json
import re
import statistics
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import onnx
import onnxruntime

from bench import peers, synthetic
from bench.measure import GRAFT, ROOT, Bench, Failed, TimedOut, Usage, duration, in_turns, median_of, run, table


def speed(bench: Bench) -> None:
    """`graft opt` on the 80-layer Llama beside each peer and the tests' ONNX Runtime, and on a small model."""
    deep = bench.model("deep-80.ts.onnx")
    commands = {peer: peers.job("optimize", peer, deep, bench.scratch / "peer.onnx") for peer in peers.OPTIMIZERS}
    commands[f"ort-basic {onnxruntime.__version__}"] = [sys.executable, *commands["ort-basic"][1:]]
    usages: dict[str, list[Usage]] = {name: [] for name in ["Graft", *commands]}
    stopped = set()
    # In turns, since the speed of a shared machine's memory changes from second to second.
    for _ in range(3):
        for peer, command in commands.items():
            usages["Graft"] += [run(bench.opt(deep)) for _ in range(bench.runs)]
            try:
                usages[peer] += [] if peer in stopped else [run(command, bench.peer_limit)]
            except TimedOut:
                stopped.add(peer)
    own = median_of(usages["Graft"]).seconds

    def row(name: str) -> list[object]:
        if name in stopped:
            return [name, f"over {bench.peer_limit:.0f} s", "", f"over {bench.peer_limit / own:.0f}"]
        usage = median_of(usages[name])
        return [name, duration(usage.seconds), f"{usage.megabytes:.0f}", f"{usage.seconds / own:.0f}"]

    table(["optimizer", "time", "peak MB", "times Graft's"], map(row, usages))
    print(peers.versions())
    small = bench.time(bench.opt(ROOT / "examples" / "bert.onnx"), 3 * bench.runs)
    print(f"examples/bert.onnx, start to finish: {duration(small.seconds)}\n")


def scaling(bench: Bench) -> None:
    """Time and memory at ten times the size, for the Llama and for awkward graphs."""

    def saved(model: onnx.ModelProto, name: str) -> Path:
        onnx.save(model, bench.scratch / name)
        return bench.scratch / name

    def pairs() -> Iterator[tuple[str, Path, Path]]:
        deep = bench.model("deep-80.ts.onnx")
        yield "deep-80 over deep-8", bench.model("deep-8.ts.onnx"), deep
        yield "ten deep-80 over one", deep, saved(synthetic.side_by_side(onnx.load(deep), 10), "large.onnx")
        for label, make, size in [
            ("nodes in a chain", synthetic.chain, 1_000_000),
            ("users of a value", synthetic.users, 100_000),
            ("subgraphs", synthetic.subgraphs, 10_000),
            ("functions", synthetic.functions, 10_000),
            ("inputs with unnamed dims", synthetic.unnamed_dims, 10_000),
            ("parts of a Split", synthetic.parts, 10_000),
            ("readers of a large constant", synthetic.shared_constant, 100_000),
            ("similar weights", synthetic.similar_weights, 10_000),
        ]:
            yield (
                f"{size:,} {label} over a tenth",
                saved(make(size // 10), "small.onnx"),
                saved(make(size), "large.onnx"),
            )

    def rows() -> Iterator[list[object]]:
        for label, *models in pairs():
            small, large = in_turns([bench.opt(model) for model in models], 2 * bench.runs)
            ratios = [f"{large.seconds / small.seconds:.1f}", f"{large.megabytes / small.megabytes:.1f}"]
            yield [label, duration(large.seconds), f"{large.megabytes:.0f}", *ratios]

    table(["models", "time", "peak MB", "time ratio", "memory ratio"], rows())


def lowering(bench: Bench) -> None:
    """deep-80 at fixed sizes for a small accelerator, beside the default pipeline."""
    deep = bench.model("deep-80.ts.onnx")
    sizes = [f"--dim={size}" for size in ("batch=1", "seq=8", "past=24", "total=32")]
    target = Path(__file__).with_name("accelerator.rules")
    default, lowered = in_turns([bench.opt(deep), bench.opt(deep, *sizes, "--target", target)], 3 * bench.runs)
    ratio = f"{lowered.seconds / default.seconds:.1f}"
    table(["default", "for the target", "ratio"], [[duration(default.seconds), duration(lowered.seconds), ratio]])


def pass_seconds(bench: Bench, model: Path, *flags: str | Path) -> float:
    """The time in the passes alone, without loading or saving."""

    def once() -> float:
        said = run(bench.opt(model, "--stats=json", *flags)).said
        return sum(row["seconds"] for row in json.loads(said[said.index("{") :])["passes"])

    return statistics.median(once() for _ in range(bench.runs))


def passes(bench: Bench) -> None:
    """Each hand-written pass alone, on 8 layers and on 80."""
    listing = run([GRAFT, "list"]).said.split("\n\n")[0]

    def rows() -> Iterator[list[object]]:
        for name in re.findall(r"^  (\S+)", listing, re.MULTILINE):
            try:
                small, large = (
                    pass_seconds(bench, bench.model(f"deep-{n}.ts.onnx"), "--passes", name) for n in (8, 80)
                )
            except Failed:
                continue  # An accelerator step that refuses this model.
            yield [name, duration(large), f"{large / small:.1f}"]

    table(["pass", "deep-80", "times deep-8"], rows())


def rewriter(bench: Bench) -> None:
    """The same twenty rules on deep-80, compiled and in onnxscript's rewriter, without loading or saving."""
    subprocess.run([ROOT / "dev", "build", "--quiet", "graft-bench-twenty"], check=True)
    deep = bench.model("deep-80.ts.onnx")
    flags = ["--plugin", str(ROOT / "build" / "lib" / "graft-bench-twenty.so"), "--passes", "twenty"]
    rewrites = json.loads(run(bench.opt(deep, "--stats=json", *flags)).said)["rewrites"]
    turns = [(pass_seconds(bench, deep, *flags), run(peers.job("rewrite", deep))) for _ in range(bench.runs)]
    own = statistics.median(seconds for seconds, _ in turns)
    answers = [usage.said.split()[-2:] for _, usage in turns]
    peer = statistics.median(float(seconds) for seconds, _ in answers)
    rows = [["Graft", rewrites, duration(own), 1], ["onnxscript", answers[0][1], duration(peer), f"{peer / own:.0f}"]]
    table(["rewriter", "rewrites", "time", "times Graft's"], rows)
