# Compiler settings, and the functions that declare a module and its tests.

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# Reading the headers once for each module halves a clean build. The debug preset turns it off.
option(CMAKE_UNITY_BUILD "Compile each module as one file" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# The compiler may not fuse a multiply and an add on its own: where it did would depend on the SIMD
# target, and a seed must give the same bits on all of them.
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffp-contract=off -fno-math-errno)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION MATCHES "^12")
  add_compile_options(-Wno-restrict)  # GCC 12 raises it wrongly inside std::string's operator+.
endif()
if(ETASWEEP_WERROR)
  add_compile_options(-Werror)
endif()
if(ETASWEEP_SANITIZE)
  add_compile_options(-fsanitize=${ETASWEEP_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${ETASWEEP_SANITIZE})
endif()
if(ETASWEEP_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

# etasweep_module(NAME SOURCES ... [SIMD_SOURCES ...] [PUBLIC ...] [PRIVATE ...]) makes the library
# etasweep_NAME. SIMD_SOURCES include themselves once for each Highway target, so they stay out of
# unity builds.
function(etasweep_module name)
  cmake_parse_arguments(ARG "" "" "SOURCES;SIMD_SOURCES;PUBLIC;PRIVATE" ${ARGN})
  add_library(etasweep_${name} STATIC ${ARG_SOURCES} ${ARG_SIMD_SOURCES})
  set_source_files_properties(${ARG_SIMD_SOURCES} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  if(ETASWEEP_SANITIZE MATCHES "address|undefined")
    # These checks would keep every temporary vector out of the registers, and slow the tests a hundredfold.
    # AddressSanitizer still sees each load and store of an array.
    set_property(SOURCE ${ARG_SIMD_SOURCES} APPEND PROPERTY COMPILE_OPTIONS -O1
      -fno-sanitize-address-use-after-scope -fno-sanitize=null,alignment,pointer-overflow,object-size,bounds)
  endif()
  target_include_directories(etasweep_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(etasweep_${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
endfunction()

# etasweep_tests(NAME SOURCES ... [SIMD_SOURCES ...] LIBRARIES ...) makes the Catch2 program test_NAME,
# whose cases are CTest tests with the label NAME. Test code is not optimised, to keep the build short.
function(etasweep_tests name)
  cmake_parse_arguments(ARG "" "" "SOURCES;SIMD_SOURCES;LIBRARIES" ${ARGN})
  add_executable(test_${name} ${ARG_SOURCES} ${ARG_SIMD_SOURCES})
  if(CMAKE_UNITY_BUILD AND NOT ARG_SIMD_SOURCES)
    target_compile_options(test_${name} PRIVATE -O0) # A source with options of its own stays out of a unity build.
  else()
    set_source_files_properties(${ARG_SOURCES} PROPERTIES COMPILE_OPTIONS -O0)
  endif()
  add_dependencies(unit_tests test_${name})
  set_source_files_properties(${ARG_SIMD_SOURCES} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_link_libraries(test_${name} PRIVATE etasweep_test_support ${ARG_LIBRARIES})
  catch_discover_tests(test_${name} TEST_PREFIX "${name}: " PROPERTIES LABELS ${name})
endfunction()
