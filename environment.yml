name: graft
channels: [conda-forge, nodefaults]
dependencies:
  # Toolchain
  - gxx_linux-64=15
  - cmake
  - ninja
  - ccache
  - patchelf
  # Libraries
  - libonnx=1.22
  - libprotobuf
  - antlr=4.13.1
  - antlr-cpp-runtime=4.13.1
  - llvmdev=22.1.0
  - miniz
  - zlib
  - zstd
  - cli11
  - rapidjson
  - libz3
  - onnxruntime-cpp=1.24=*cpu
  - graphviz
  # Python
  - python=3.11
  - pip
  - numpy
  - onnx=1.22
  - onnxruntime=1.26=*cpu
  - nanobind
  - scikit-build-core
  # Tests and lint
  - lit
  - llvm-tools=22.1.0
  # antlr-cpp-runtime ships the headers of this version too, and either package may overwrite the other.
  - gtest=1.11
  - gmock=1.11
  - pytest
  - nvim
  - clang-tools=22.1.0
  - clang-22=22.1.0
  - compiler-rt=22.1.0
  - ruff
  - mypy
