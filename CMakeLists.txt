cmake_minimum_required(VERSION 3.22)
project(etasweep VERSION 1.0.0 LANGUAGES C CXX
        DESCRIPTION "Exact theory and simulation ensembles of learning dynamics, swept over parameter grids")

option(ETASWEEP_TESTS "Build the tests and fuzz targets" OFF)
option(ETASWEEP_FUZZ "Build the fuzz targets for libFuzzer, which needs clang" OFF)
option(ETASWEEP_WERROR "Treat compiler warnings as errors" OFF)
set(ETASWEEP_SANITIZE "" CACHE STRING "Sanitizers to build with, as for -fsanitize=")

list(APPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(GNUInstallDirs)
include(Modules)
include(Dependencies)

add_subdirectory(src/core)
add_subdirectory(src/formula)
add_subdirectory(src/numerics)
add_subdirectory(src/simd)
add_subdirectory(src/random)
add_subdirectory(src/archive)
add_subdirectory(src/data)
add_subdirectory(src/yaml)

add_subdirectory(src/models)
add_subdirectory(src/strategy)
add_subdirectory(src/job)
add_subdirectory(src/store)
add_subdirectory(src/sweep)
add_subdirectory(src/mpi)
add_subdirectory(src/driver)
add_subdirectory(src/query)
add_subdirectory(src/submit)

add_subdirectory(src/api)
add_subdirectory(src/cli)
add_subdirectory(bench EXCLUDE_FROM_ALL)

if(ETASWEEP_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(examples)
endif()

include(Install)
