import json
from pathlib import Path

import graft
import pytest

ROOT = Path(__file__).resolve().parents[2]
BERT = ROOT / "examples" / "bert.onnx"


def model_of(body, signature="(float[N,2] x) => (float[N,2] y)"):
    return graft.Model.parse(f'<ir_version: 10, opset_import: ["": 21]> g {signature} {{ {body} }}')


@pytest.fixture
def with_encodings(tmp_path):
    def load(model, *names):
        entry = {"bitwidth": 8, "dtype": "int", "is_symmetric": "False", "offset": -128, "scale": 0.25}
        encodings = {"activation_encodings": {name: [entry] for name in names}, "param_encodings": {}}
        (tmp_path / "in.json").write_text(json.dumps({"version": "0.6.1", **encodings}))
        return graft.Model.load(model.save(tmp_path / "in.onnx").model, tmp_path / "in.json")

    return load
