"""How long an author waits for the language server."""

from __future__ import annotations

import json
import statistics
import subprocess
import time
from collections.abc import Iterator
from typing import IO, Any

from bench.measure import GRAFT, ROOT, Bench, duration, table


def exchange(requests: IO[bytes], answers: IO[bytes], message: dict[str, Any]) -> float:
    """The seconds from sending a message to having read the one that answers it."""
    body = json.dumps({"jsonrpc": "2.0", **message}).encode()
    start = time.perf_counter()
    requests.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    requests.flush()
    length = int(answers.readline().split(b":")[1])
    answers.readline()
    answer = answers.read(length)
    seconds = time.perf_counter() - start
    if "error" in json.loads(answer):
        raise SystemExit(f"bench: the language server refused {message['method']}: {answer.decode()}")
    return seconds


def editor(bench: Bench) -> None:
    """The language server's answers on the largest standard file."""
    path = max((ROOT / "rules").rglob("*.rules"), key=lambda file: file.stat().st_size)
    text = path.read_text()
    lines = text.splitlines()
    line = max(number for number, words in enumerate(lines) if words.startswith("  match ") and "(" in words)
    document = {"uri": path.as_uri(), "languageId": "graft", "version": 1}

    def cursor(offset: int) -> dict[str, Any]:
        return {"position": {"line": line, "character": lines[line].index("(") + offset}}

    steps: list[tuple[str, str, dict[str, Any]]] = [
        ("diagnostics on opening", "didOpen", {"textDocument": {**document, "text": text}}),
        ("diagnostics after an edit", "didChange", {"contentChanges": [{"text": text + "rule r { match Add(x,"}]}),
        ("completion", "completion", cursor(1)),
        ("hover", "hover", cursor(-1)),
        ("definition", "definition", cursor(1)),
        ("diagnostics after undoing it", "didChange", {"contentChanges": [{"text": text}]}),
        ("formatting", "formatting", {}),
    ]

    def session() -> Iterator[float]:
        with subprocess.Popen([GRAFT, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as server:
            assert server.stdin and server.stdout
            exchange(server.stdin, server.stdout, {"id": 1, "method": "initialize", "params": {}})
            for _, method, params in steps:
                message = {"method": f"textDocument/{method}", "params": {"textDocument": document, **params}}
                yield exchange(
                    server.stdin, server.stdout, message if method.startswith("did") else {"id": 1, **message}
                )
            exchange(server.stdin, server.stdout, {"id": 1, "method": "shutdown"})

    times = zip(*(list(session()) for _ in range(bench.runs)), strict=True)
    print(f"{path.relative_to(ROOT)}, {len(lines)} lines\n")
    table(["answer", "time"], ([step[0], duration(statistics.median(t))] for step, t in zip(steps, times, strict=True)))
