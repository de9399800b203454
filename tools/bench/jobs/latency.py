"""latency.py SECONDS FEED.npz MODEL...: times the models in turns, in the ONNX Runtime of this Python.

Prints a JSON list with an entry for each model: its median CPU time, the median of its ratios to the first model's
in the same turn, and its largest error over the first model's largest value. A model that does not run has null.
"""

from __future__ import annotations

import json
import statistics
import sys
import time
from typing import Any

import numpy as np
import onnxruntime

LEAST_TURNS = 9


def load(path: str, feed: dict[str, Any]) -> onnxruntime.InferenceSession | None:
    """With all of the runtime's own optimizations, on the calling thread alone."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    options.intra_op_num_threads = 1
    try:
        session = onnxruntime.InferenceSession(path, options)
        session.run(None, feed)
    except Exception as error:  # ONNX Runtime's errors share no base class.
        print(f"{path}: {error}", file=sys.stderr)
        return None
    return session


def seconds_of(session: onnxruntime.InferenceSession, feed: dict[str, Any]) -> float:
    """A short run is repeated, since the first one finds the caches full of another model."""
    times: list[float] = []
    while sum(times) < 0.02:
        start = time.thread_time()
        session.run(None, feed)
        times.append(time.thread_time() - start)
    return min(times)


def error_of(wanted: Any, found: Any) -> float:
    """A model that takes only the last position is held against that position."""
    kept = wanted[tuple(slice(-size, None) for size in found.shape)]
    return float(np.abs(kept - found).max() / np.abs(kept).max())


def main(seconds: float, feed: dict[str, Any], paths: list[str]) -> list[list[float] | None]:
    sessions = [load(path, feed) for path in paths]
    times: dict[Any, list[float]] = {session: [] for session in sessions if session}
    first, start = sessions[0], time.thread_time()
    assert first, "the first model must run"
    while len(times[first]) < LEAST_TURNS or time.thread_time() - start < seconds:
        for session, taken in times.items():
            taken.append(seconds_of(session, feed))
    wanted = first.run(None, feed)[0]
    return [
        [
            statistics.median(times[session]),
            statistics.median(own / base for own, base in zip(times[session], times[first], strict=True)),
            error_of(wanted, session.run(None, feed)[0]),
        ]
        if session
        else None
        for session in sessions
    ]


if __name__ == "__main__":
    print(json.dumps(main(float(sys.argv[1]), dict(np.load(sys.argv[2])), sys.argv[3:])))
