# Catch2's package refuses a request for another major version, so none is named: 2 and 3 both serve.
find_package(Catch2 REQUIRED)
include(Catch)

add_library(etasweep_test_support STATIC support/main.cpp support/point_study.cpp support/toy_model.cpp)
target_include_directories(etasweep_test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(etasweep_test_support PUBLIC ETASWEEP_TESTS_DIR="${CMAKE_CURRENT_SOURCE_DIR}")
set_source_files_properties(support/main.cpp PROPERTIES COMPILE_OPTIONS -O0 SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(etasweep_test_support PUBLIC Catch2::Catch2 etasweep_model)

# Each folder of C++ tests declares its own program, and unit_tests builds them all.
add_custom_target(unit_tests)
file(GLOB_RECURSE test_lists CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/*/CMakeLists.txt)
list(REMOVE_ITEM test_lists ${CMAKE_CURRENT_LIST_FILE})
foreach(list_file IN LISTS test_lists)
  cmake_path(GET list_file PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
