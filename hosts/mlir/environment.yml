name: graft-mlir
channels: [conda-forge, nodefaults]
dependencies:
  - mlir=21.1.8
  - llvmdev=21.1.8
  - gxx_linux-64=15
  - cmake
  - ninja
