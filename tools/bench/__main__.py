from __future__ import annotations

import argparse
import os
import re
import tempfile
from pathlib import Path

from bench import decoder, editor, half, latency, matching, pdll, speed, trained, weights
from bench.measure import ROOT, Bench

BENCHMARKS = {
    f.__name__: f
    for f in [
        latency.latency,
        speed.speed,
        speed.scaling,
        speed.passes,
        speed.lowering,
        speed.rewriter,
        matching.matching,
        pdll.pdll,
        weights.weights,
        trained.trained,
        half.half,
        decoder.decoder,
        editor.editor,
    ]
}


def main() -> None:
    listing = "\n".join(f"  {name:10}{function.__doc__}" for name, function in BENCHMARKS.items())
    parser = argparse.ArgumentParser("./dev bench", epilog=listing, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help="the benchmarks to run; without any, all")
    parser.add_argument("--models", type=Path, default=ROOT.parent / "shared", help="holds deep-8 and deep-80")
    parser.add_argument("--runs", type=int, default=5, help="of each timing, for the median")
    parser.add_argument("--peer-limit", type=float, default=60, help="seconds after which a peer is stopped")
    options = parser.parse_args()
    if unknown := set(options.names) - set(BENCHMARKS):
        parser.error(f"no benchmark is named {', '.join(sorted(unknown))}")

    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(f"{processor[1] if processor else 'unknown processor'}, {os.cpu_count()} cores\n")
    for name in options.names or BENCHMARKS:
        print(f"## {name}\n", flush=True)
        with tempfile.TemporaryDirectory(dir=ROOT / "build") as scratch:
            BENCHMARKS[name](Bench(options.models, Path(scratch), options.runs, options.peer_limit))


main()
