# The libraries, found in a way that serves both Debian 12 and current conda-forge.

set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
if(fmt_VERSION VERSION_GREATER_EQUAL 12)
  target_compile_definitions(fmt::fmt INTERFACE FMT_DEPRECATED_HEAVY_CORE) # Or fmt/core.h has no fmt::format.
endif()
find_package(Boost 1.74 REQUIRED CONFIG COMPONENTS program_options)

# Eigen's package refuses a request for 3.4 when it is version 5, so the version is checked afterwards.
find_package(Eigen3 REQUIRED NO_MODULE)
if(Eigen3_VERSION VERSION_LESS 3.4)
  message(FATAL_ERROR "etasweep needs Eigen 3.4 or later, but found ${Eigen3_VERSION}")
endif()

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED COMPONENTS C)

find_package(HDF5 REQUIRED COMPONENTS C HL)
if(HDF5_VERSION VERSION_LESS 1.10.7) # For H5Pset_file_locking.
  message(FATAL_ERROR "etasweep needs HDF5 1.10.7 or later, but found ${HDF5_VERSION}")
endif()
add_library(etasweep_hdf5 INTERFACE)
target_include_directories(etasweep_hdf5 SYSTEM INTERFACE ${HDF5_INCLUDE_DIRS})
target_link_libraries(etasweep_hdf5 INTERFACE ${HDF5_HL_LIBRARIES} ${HDF5_LIBRARIES})
target_compile_definitions(etasweep_hdf5 INTERFACE H5_USE_110_API)

find_package(ZLIB REQUIRED)
find_package(Iconv REQUIRED)
find_package(yaml-cpp REQUIRED)
if(NOT TARGET yaml-cpp::yaml-cpp)
  add_library(yaml-cpp::yaml-cpp ALIAS yaml-cpp)
endif()

find_package(hwy REQUIRED)
add_library(etasweep_highway INTERFACE)
target_link_libraries(etasweep_highway INTERFACE hwy::hwy)
# Each target costs one more compilation of all vector code, so only those with fused multiply-add are built.
# The fallback is Highway's one-lane target under every compiler.
target_compile_definitions(etasweep_highway INTERFACE
  "HWY_DISABLED_TARGETS=~(HWY_AVX3|HWY_AVX2|HWY_NEON|HWY_SCALAR)" HWY_BROKEN_EMU128=1)

find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_library(XXHASH_LIBRARY xxhash REQUIRED)
add_library(etasweep_xxhash INTERFACE)
target_include_directories(etasweep_xxhash SYSTEM INTERFACE ${XXHASH_INCLUDE_DIR})
target_link_libraries(etasweep_xxhash INTERFACE ${XXHASH_LIBRARY})

# Debian's muparser has no CMake package.
find_path(MUPARSER_INCLUDE_DIR muParser.h REQUIRED)
find_library(MUPARSER_LIBRARY muparser REQUIRED)
add_library(etasweep_muparser INTERFACE)
target_include_directories(etasweep_muparser SYSTEM INTERFACE ${MUPARSER_INCLUDE_DIR})
target_link_libraries(etasweep_muparser INTERFACE ${MUPARSER_LIBRARY})

find_package(nlohmann_json 3.10 REQUIRED)
