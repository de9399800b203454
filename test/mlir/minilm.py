"""The steps of test_minilm_through_iree that need IREE's environment. They work in the current folder."""

import shutil
import sys

import numpy as np
import onnx


def fetch():
    from huggingface_hub import hf_hub_download

    shutil.copy(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"), "model.onnx")


def compare():
    import iree.runtime
    import onnxruntime

    session = onnxruntime.InferenceSession("model.onnx")
    compiled = iree.runtime.load_vm_flatbuffer_file("model.vmfb", driver="local-task")
    for shape in [(1, 7), (3, 16)]:
        ids = np.random.default_rng(0).integers(1000, 30000, shape)
        mask = (np.arange(shape[1]) < shape[1] - np.arange(shape[0])[:, None]).astype(np.int64)
        feed = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        (expected,) = session.run(None, feed)
        result = compiled[onnx.load("model.onnx").graph.name](*(feed[each.name] for each in session.get_inputs()))
        np.testing.assert_allclose(result.to_host(), expected, atol=1e-4)
        print(f"largest difference at {shape}: {np.abs(result.to_host() - expected).max():.1e}")


def count():
    print(sum(node.op_type != "Constant" for node in onnx.load("out.onnx").graph.node))


{"fetch": fetch, "compare": compare, "count": count}[sys.argv[1]]()
