# The other optimizers, at their newest, and what exports the trained models. Apart from Graft's environment.
name: graft-peers
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.11
  - pip
  - pytorch-cpu
  - pip:
      - huggingface_hub
      - onnxconverter-common
      - onnxoptimizer
      - onnxruntime
      - onnxscript
      - onnxsim
      - onnxslim
      - transformers
