"""lost_encodings.py BEFORE.json STEM: checks STEM.onnx and STEM.encodings against the trace in STEM.trace.json.

Each encoded tensor must live on in one that is encoded. Each tensor that holds its elements must be encoded, or be
made by a Transpose or Reshape from one that is. The result of each Conv must be encoded itself.
"""

import json
import sys

import onnx


def encoded_in(path):
    with open(path) as file:
        sections = [value for key, value in json.load(file).items() if key.endswith("encodings")]
    return {each if isinstance(each, str) else each["name"] for section in sections for each in section}


def main(original, stem):
    before, after = encoded_in(original), encoded_in(stem + ".encodings")
    graph = onnx.load(stem + ".onnx").graph
    with open(stem + ".trace.json") as file:
        trace = json.load(file)

    def origins(name):
        listed = [{"from": name}, *trace.get(name, [])]
        return {o["from"] for o in listed if all(step["kind"] != "intermediate" for step in o.get("steps", []))}

    rounded = set(after)
    for node in graph.node:
        if node.op_type in ("Reshape", "Squeeze", "Transpose", "Unsqueeze") and node.input[0] in rounded:
            rounded.add(node.output[0])
    names = [v.name for v in [*graph.input, *graph.initializer]] + [o for node in graph.node for o in node.output]
    lost = before - {origin for name in after for origin in origins(name)}
    lost |= {name for name in names if origins(name) & before and name not in rounded}
    lost |= {node.output[0] for node in graph.node if node.op_type == "Conv"} - after
    if lost:
        sys.exit(f"without an encoding: {sorted(lost)}")


main(*sys.argv[1:])
