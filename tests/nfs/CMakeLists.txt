# For LD_PRELOAD; see tests/support/hosts.py.
add_library(nfs_shim MODULE shim.cpp)
target_compile_options(nfs_shim PRIVATE -O0 -U_FORTIFY_SOURCE)
target_link_libraries(nfs_shim PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(nfs_shim PROPERTIES CXX_VISIBILITY_PRESET default PREFIX "")
