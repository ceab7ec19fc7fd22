# rattler-build build --recipe packaging/conda -c conda-forge
package:
  name: etasweep
  version: 1.1.0

source:
  path: ../..

build:
  script:
    - cmake -S . -B conda-build -G Ninja $CMAKE_ARGS -DCMAKE_INSTALL_PREFIX="$PREFIX" -DCMAKE_INSTALL_LIBDIR=lib
      -DCMAKE_PREFIX_PATH="$PREFIX" -DETASWEEP_PYTHON="$PYTHON"
    - cmake --build conda-build --parallel "$CPU_COUNT"
    - cmake --install conda-build --strip

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('cxx') }}
    - cmake >=3.22
    - ninja
  host:
    - eigen >=3.4
    - fmt
    - hdf5
    - libboost-devel
    - libhwy
    - muparser
    - nlohmann_json
    - openmpi
    - python >=3.11
    - xxhash
    - yaml-cpp
    - zlib
    # Not used in building: the versions above must be ones that these can be installed with.
    - h5py
  run:
    - python
    - cloudpickle
    - h5py
    - matplotlib-base
    - pandas
    - tqdm
    - xarray

tests:
  - python:
      imports: [etasweep]
      pip_check: false

about:
  summary: Exact theory and simulation ensembles of learning dynamics, swept over parameter grids
  license: MIT
  license_file: LICENSE
