"""Talks to `graft lsp` as an editor would, and prints what it hears.

The arguments are steps. `open:FILE` and `close:FILE` are what they say, and `change:FILE=OTHER` gives FILE the text
of OTHER without saving it. `format:FILE` prints the edits. `hover:`, `definition:` and `completion:` take
FILE@TEXT, where TEXT occurs in the file, and a ^ in it marks the cursor.
"""

import json
import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote

server = subprocess.Popen(["graft", "lsp", "-I", "far"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
texts = {}


def send(**message):
    body = json.dumps({"jsonrpc": "2.0", **message}).encode()
    server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    server.stdin.flush()


def place(uri, span):
    start, end = span["start"], span["end"]
    return f"{Path(unquote(uri)).name} {start['line']}:{start['character']}-{end['line']}:{end['character']}"


def show_diagnostics(uri, diagnostics, **_):
    print(f"{Path(unquote(uri)).name} has {len(diagnostics)}")
    for diagnostic in diagnostics:
        print(["error", "warning"][diagnostic["severity"] - 1], place(uri, diagnostic["range"]), diagnostic["message"])
        for note in diagnostic.get("relatedInformation", []):
            print("note", place(note["location"]["uri"], note["location"]["range"]), note["message"])


def ask(method, **params):
    send(id=1, method=method, params=params)
    while True:
        length = int(server.stdout.readline().split(b":")[1])
        server.stdout.readline()
        message = json.loads(server.stdout.read(length))
        if "id" in message:
            return message.get("result", message.get("error"))
        show_diagnostics(**message["params"])


def tell(method, **params):
    send(method=f"textDocument/{method}", params=params)
    # An unknown request is refused, and that comes after the diagnostics.
    assert ask("no/such/method")["code"] == -32601


def position(text, marked):
    before = text[: text.index(marked.replace("^", "")) + marked.index("^")]
    return {"line": before.count("\n"), "character": len(before.rpartition("\n")[2].encode("utf-16-le")) // 2}


def query(verb, document, cursor):
    result = ask(f"textDocument/{verb}", textDocument=document, position=cursor)
    if result is None:
        print("nothing")
    elif verb == "hover":
        print(result["contents"]["value"])
    elif verb == "definition":
        assert Path(unquote(result["uri"]).removeprefix("file://")).is_file()
        print(place(result["uri"], result["range"]))
    else:
        for item in sorted(result["items"], key=lambda item: item["sortText"]):
            print(f"[{item.get('insertText', item['label'])}]", item.get("detail", ""))


print("can:", *sorted(ask("initialize", capabilities={})["capabilities"]))
send(method="initialized", params={})
for step in sys.argv[1:]:
    print("==", step.replace("^", ""))
    verb, _, rest = step.partition(":")
    name, _, detail = rest.partition("=" if verb == "change" else "@")
    document = {"uri": Path(name).resolve().as_uri()}
    if verb == "open":
        texts[name] = Path(name).read_text()
        tell("didOpen", textDocument={**document, "languageId": "graft", "version": 1, "text": texts[name]})
    elif verb == "change":
        texts[name] = Path(detail).read_text()
        tell("didChange", textDocument={**document, "version": 2}, contentChanges=[{"text": texts[name]}])
    elif verb == "close":
        tell("didClose", textDocument=document)
    elif verb == "format":
        edits = ask("textDocument/formatting", textDocument=document, options={"tabSize": 8, "insertSpaces": False})
        print(len(edits), "edits", *(f"{place(name, edit['range'])}\n{edit['newText']}" for edit in edits))
    else:
        query(verb, document, position(texts[name], detail))
ask("shutdown")
send(method="exit")
sys.exit(server.wait())
