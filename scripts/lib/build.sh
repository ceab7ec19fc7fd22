# shellcheck shell=bash
# Configures and builds build/. Source it in the root of the checkout, after packages.sh.

# Not plain nproc, which obeys OMP_NUM_THREADS.
cores() { env -u OMP_NUM_THREADS -u OMP_THREAD_LIMIT nproc; }

# One compiler for each core and each 1.5 GB of free memory, and at most 16, for shared login nodes.
build_jobs() {
  awk -v jobs="$(cores)" '/^MemAvailable:/ { fit = int($2 / 1500000); if (fit < jobs) jobs = fit }
    END { print (jobs < 1 ? 1 : jobs > 16 ? 16 : jobs) }' /proc/meminfo
}

# configure [CMAKE_OPTION]...
configure() {
  local options=()
  # CMake remembers the compiler and the libraries that it found, so a change of source starts afresh.
  if [[ -f build/package-source && $(<build/package-source) != "$ETASWEEP_PACKAGES" ]]; then
    rm -rf build/CMakeCache.txt build/CMakeFiles
  fi
  if [[ ! -f build/CMakeCache.txt ]] && command -v ninja >/dev/null; then options+=(-G Ninja); fi
  [[ $ETASWEEP_PACKAGES == conda ]] && options+=("-DCMAKE_PREFIX_PATH=$CONDA_PREFIX")
  options+=("-DETASWEEP_PYTHON=$(command -v "$ETASWEEP_PYTHON")")
  cmake -S . -B build --log-level=WARNING "${options[@]}" "$@"
  echo "$ETASWEEP_PACKAGES" >build/package-source
}

# build TARGET...
build() { cmake --build build --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(build_jobs)}" --target "$@"; }
