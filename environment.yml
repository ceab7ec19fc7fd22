# Everything that builds, runs and tests etasweep without root. Where they have no apt rights,
# scripts/quickstart and scripts/test make this environment in .env/ by themselves.
name: etasweep
channels:
  - conda-forge
  - nodefaults
dependencies:
  # Building
  - c-compiler
  - cxx-compiler
  - cmake >=3.22
  - ninja
  - eigen >=3.4
  - fmt
  - hdf5
  - libboost-devel
  - libhwy
  - muparser
  - nlohmann_json
  - openmpi
  - xxhash
  - yaml-cpp
  - zlib
  # Plotting
  - python >=3.11
  - cloudpickle
  - h5netcdf
  - h5py
  - matplotlib-base
  - pandas
  - tqdm
  - xarray
  # Testing
  - catch2
  - gawk
  - ipykernel
  - jsonschema
  - mpmath
  - nbclient
  - netcdf4
  - pip
  - pytest
  - pytest-xdist
  - pyyaml
  - scipy
  - setuptools
  # Benchmarks
  # The rows of the mlp model also need pytorch-cpu, which is too large to install for everyone.
  - time
