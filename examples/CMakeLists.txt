# A project of its own: cmake -S examples -B build-examples -DCMAKE_PREFIX_PATH=PREFIX
cmake_minimum_required(VERSION 3.22)
project(etasweep_examples LANGUAGES CXX)

if(NOT TARGET etasweep::etasweep) # It is there already when etasweep's tests build this folder.
  find_package(etasweep 1 REQUIRED)
endif()

add_executable(learning_curve learning_curve.cpp)
target_link_libraries(learning_curve PRIVATE etasweep::etasweep)

etasweep_add_model(phase_retrieval models/phase_retrieval.cpp)
