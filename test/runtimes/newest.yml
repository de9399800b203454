# The newest ONNX Runtime, for `./dev test-newest`. Raising a bound makes the environment anew.
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.11
  - pip
  - pip:
      - onnx>=1.24
      - onnxruntime>=1.32
      - pytest
