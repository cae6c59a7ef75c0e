# Builds against conda-forge's Eigen: create and activate this, then `pip install --no-build-isolation .`
name: rushlight
channels:
  - conda-forge
dependencies:
  - python>=3.14
  - pip
  - cmake
  - ninja
  - pybind11>=3.1,<3.2
  - eigen>=3.4
  - nlohmann_json
  - opencl-headers
  - doctest>=2.4.9
  - pip:
      - scikit-build-core>=1.2
