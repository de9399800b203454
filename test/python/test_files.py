import json
import shutil

import graft
import numpy as np
import onnx
import onnx.parser
import pytest
from conftest import BERT


def test_a_model_can_be_written_over_its_source(tmp_path):
    path = shutil.copy(BERT, tmp_path)
    model = graft.optimize(path)
    with open(path, "wb") as file:
        file.write(model.to_bytes())
    assert graft.Model(path).to_bytes() == graft.optimize(BERT).to_bytes()


def test_a_model_keeps_its_weights_when_its_data_is_overwritten(tmp_path):
    files = graft.Model(BERT).save(tmp_path / "m.onnx", external_data=True)
    model = graft.Model(files.model)
    files.data.write_bytes(np.ones(files.data.stat().st_size, np.uint8).tobytes())
    assert model.to_bytes() == graft.Model(BERT).to_bytes()


def test_block_order_settles_the_warning(tmp_path):
    model, encodings = tmp_path / "m.onnxtext", tmp_path / "m.encodings"
    model.write_text("""<ir_version: 10, opset_import: ["": 21]>
        g (float[1,3,4] x) => (float[1,3,2] y) <float[4,2] w = {1, 2, 3, 4, 5, 6, 7, 8}> { y = MatMul(x, w) }""")
    entry = {"name": "w", "bw": 4, "enc_type": "PER_BLOCK", "block_size": 2, "scale": [1, 2, 3, 4], "offset": [-8]}
    encodings.write_text(json.dumps({"version": "1.0.0", "param_encodings": [entry]}))
    with pytest.warns(graft.GraftWarning, match="block_order"):
        graft.Model.load(model, encodings)
    for order, scales in {"channel": [1, 2, 3, 4], "tensor": [1, 3, 2, 4]}.items():
        loaded = graft.Model.load(model, encodings, block_order=order)
        loaded.apply("linear-to-conv")
        assert json.loads(loaded.export(tmp_path, "out").encodings.read_text())["param_encodings"][0]["scale"] == scales
    with pytest.raises(ValueError, match="block_order"):
        graft.Model.load(model, encodings, block_order="rows")


LINEAR = "a = MatMul(x, w) y = Add(a, c)"


@pytest.mark.parametrize(
    ("body", "stages", "sharded", "expected"),
    [
        (LINEAR, [1, 1], None, [("Gemm", 1)]),
        (LINEAR, [1, 2], None, [("MatMul", 1), ("Add", 2)]),
        (LINEAR, [None, 2], None, [("MatMul", None), ("Add", 2)]),
        (LINEAR, [1, 1], "w", [("MatMul", 1), ("Add", 1)]),
        ("a = Exp(x) b = Exp(x) y = Mod<fmod=1>(a, b)", [1, 1, 2], None, [("Exp", 1), ("Mod", 2)]),
        ("a = Exp(x) b = Exp(x) y = Mod<fmod=1>(a, b)", [1, 2, 2], None, [("Exp", 1), ("Exp", 2), ("Mod", 2)]),
        ("t = Neg(w) y = MatMul(x, t)", [1, 1], "t", [("Neg", 1), ("MatMul", 1)]),
        ("t = Identity(x) y = Exp(t)", [1, 1], "t", [("Identity", 1), ("Exp", 1)]),
        ("y = local.Twice(x)", [3], None, [("Exp", 3), ("Exp", 3)]),
    ],
)
@pytest.mark.filterwarnings("error")
def test_device_configurations_are_kept(body, stages, sharded, expected):
    proto = onnx.parser.parse_model(f"""<ir_version: 11, opset_import: ["": 21, "local": 1]>
        g (float[2,2] x) => (float[2,2] y) <float[2,2] w = {{1, 2, 3, 4}}, float[2] c = {{1, 2}}> {{ {body} }}
        <domain: "local", opset_import: ["": 21]> Twice (p) => (r) {{ q = Exp(p) r = Exp(q) }}""")
    proto.configuration.add(name="two", num_devices=2)
    for node, stage in zip(proto.graph.node, stages, strict=True):
        if stage is not None:
            configuration = node.device_configurations.add(configuration_id="two", pipeline_stage=stage)
            if sharded in node.input:
                configuration.sharding_spec.add(tensor_name=sharded, device=[0, 1])

    result = graft.optimize(proto).to_proto()
    nodes = result.graph.node
    assert [(n.op_type, next((c.pipeline_stage for c in n.device_configurations), None)) for n in nodes] == expected
    specs = [spec.tensor_name for n in nodes for c in n.device_configurations for spec in c.sharding_spec]
    assert specs == ([sharded] if sharded else [])
    assert result.configuration == proto.configuration
