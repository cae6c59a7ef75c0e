# Builds against conda-forge's Eigen: create and activate this, then `pip install --no-build-isolation .`
name: rushlight
channels:
  - conda-forge
dependencies:
  - python>=3.11
  - pip
  - cmake
  - ninja
  - scikit-build-core>=0.11
  - pybind11>=3.1,<3.2
  - eigen>=3.4
  - nlohmann_json
  - opencl-headers
  - doctest>=2.4.9
  - filelock>=4.0
  - numpy>=2.2.5
  - pillow>=11.0
  - pooch>=1.8
  - tqdm>=4.60
