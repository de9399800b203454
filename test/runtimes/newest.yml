# The newest ONNX Runtime, and OpenCV, for `./dev test-newest`. Raising a bound makes the environment anew.
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.11
  - pip
  - pip:
      - onnx>=1.24
      - onnxruntime>=1.32
      - opencv-python-headless==4.14.*
      - pytest
      - onnx-ir
