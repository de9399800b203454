# For `./dev wheel`: the oldest Python of the stable ABI, and what makes a wheel portable.
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.12
  - nanobind=2.12
  - scikit-build-core
  - pip
  - pip:
      - auditwheel
