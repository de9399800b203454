"""Has aimet-onnx write the files of this folder: encodings of model.onnxtxt, and the results that it simulates.

pip install --no-deps aimet-onnx==2.42.0
pip install onnx onnxruntime onnx_ir onnxscript jsonschema tqdm
python generate.py
"""

import importlib.abc
import importlib.machinery
import json
import sys
import tempfile
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import onnx.parser

HERE = Path(__file__).parent
VERSIONS = {
    "tensor": ["0.6.1", "1.0.0", "2.0.0"],
    "channel": ["0.6.1", "1.0.0", "2.0.0"],
    "block": ["0.6.1", "1.0.0", "2.0.0"],
    "lpbq": ["1.0.0", "2.0.0"],
    "shifted": ["1.0.0", "2.0.0"],
    "half": ["0.6.1", "1.0.0"],
}


class Placeholders(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Stands in for large packages that AIMET imports, but needs neither to calibrate nor to export."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        unused = {"torch", "onnx2torch", "bokeh", "hvplot", "pandas", "scipy", "sklearn", "osqp", "yaml", "networkx"}
        return importlib.machinery.ModuleSpec(name, self, is_package=True) if name.split(".")[0] in unused else None

    def create_module(self, spec: Any) -> Any:
        return mock.MagicMock(__path__=[], __version__="2.0.0", Tensor=type("Tensor", (), {}))

    def exec_module(self, module: Any) -> None:
        pass


def simulate(kind: str, feed: dict[str, np.ndarray]) -> Any:
    from aimet_onnx import QuantizationSimModel, quantsim

    model = onnx.parser.parse_model((HERE / "model.onnxtxt").read_text())
    types = {"param_type": "float16", "activation_type": "float16"} if kind == "half" else {}
    sim = QuantizationSimModel(model, config_file="htp_v81", **types)
    layers = ("Conv", "Gemm", "MatMul")
    if kind == "tensor":
        for quantizer in sim.qc_quantize_op_dict.values():
            quantizer.enable_per_channel_quantization(False)
    elif kind == "block":
        quantsim.set_blockwise_quantization_for_weights(sim, layers, 4, True, 2, strict=True)
    elif kind == "lpbq":
        quantsim.set_grouped_blockwise_quantization_for_weights(sim, layers, 4, 8, 2, strict=True)
    elif kind == "shifted":
        quantsim.set_param_type(sim, "int2", op_types=layers, shift_zero_point=True)
    # The one step that computes in PyTorch. It widens scales under which a bias overflows int32, and none here does.
    sim._adjust_weight_scales_against_overflow = lambda: None
    sim.compute_encodings([feed])
    return sim


def main() -> None:
    import onnxscript  # noqa: F401  (before the placeholders, so that it sees which packages are really there)

    sys.meta_path.append(Placeholders())
    feed = {"x": (np.arange(16, dtype=np.float32) * 7 % 16 / 8 - 1).reshape(1, 4, 2, 2)}
    results = []
    for kind, versions in VERSIONS.items():
        sim = simulate(kind, feed)
        results.append(" ".join([kind, *map(str, sim.session.run(None, feed)[0].flatten())]))
        for version in versions:
            with tempfile.TemporaryDirectory() as folder:
                # The simulation does not round the bias, which shows beside the coarse scales of 2-bit weights.
                bias = False if kind == "shifted" else None
                sim.export(folder, "m", export_model=False, encoding_version=version, export_int32_bias=bias)
                written = json.loads(Path(folder, "m.encodings").read_text())
            (HERE / f"{kind}-{version}.encodings").write_text(json.dumps(written) + "\n")
    (HERE / "results.txt").write_text("\n".join(results) + "\n")


if __name__ == "__main__":
    main()
