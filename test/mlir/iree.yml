name: graft-iree
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.12
  - pip
  - pip:
      - iree-base-compiler[onnx]
      - iree-base-runtime
      - onnxruntime
      - huggingface_hub
