"""optimize.py PEER IN OUT [KIND]: loads, optimizes and saves with a peer's defaults, importing nothing else.

KIND is the model type that ONNX Runtime's transformer optimizer asks for.
"""

import sys


def optimize(peer: str, source: str, target: str, kind: str = "") -> None:
    if peer == "ort-basic":
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = target
        onnxruntime.InferenceSession(source, options)
        return

    import onnx

    if peer == "onnxslim":
        import onnxslim

        model = onnxslim.slim(onnx.load(source))
    elif peer == "onnxsim":
        import onnxsim

        model, _ = onnxsim.simplify(onnx.load(source))
    elif peer == "ort-transformers":
        from onnxruntime.transformers.optimizer import optimize_model

        model = optimize_model(source, kind).model
    elif peer == "onnxoptimizer":
        import onnxoptimizer

        model = onnxoptimizer.optimize(onnx.load(source))
    else:
        import onnxscript.optimizer

        model = onnxscript.optimizer.optimize(onnx.load(source))
    onnx.save(model, target)


if __name__ == "__main__":
    if sys.argv[1] == "--versions":
        from importlib.metadata import version

        names = ["onnxruntime", "onnxslim", "onnxsim", "onnxoptimizer", "onnxscript"]
        print(", ".join(f"{name} {version(name)}" for name in names))
    else:
        optimize(*sys.argv[1:])
