# What "cmake --install" and "cpack" put where. src/installation/resources.cpp finds the data relative to the program.

include(CMakePackageConfigHelpers)
set(data_dir ${CMAKE_INSTALL_DATADIR}/etasweep)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/etasweep)

# The libraries that it was built with are found again without a loaded module or an active environment.
set_target_properties(etasweep etasweep_api PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS etasweep)

install(TARGETS etasweep_api etasweep_model_header EXPORT etasweep)
install(DIRECTORY include/etasweep TYPE INCLUDE)
install(EXPORT etasweep NAMESPACE etasweep:: FILE etasweepTargets.cmake DESTINATION ${package_dir})
install(FILES cmake/etasweepConfig.cmake cmake/AddModel.cmake DESTINATION ${package_dir})
write_basic_package_version_file(etasweepConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/etasweepConfigVersion.cmake DESTINATION ${package_dir})

install(DIRECTORY analysis/etasweep DESTINATION ${data_dir}/analysis PATTERN __pycache__ EXCLUDE)
install(FILES analysis/pyproject.toml DESTINATION ${data_dir}/analysis)
option(ETASWEEP_LINK_PYTHON "Make the installed Python package importable from under the prefix" ON)
find_program(ETASWEEP_PYTHON python3 DOC "The Python for which the package is linked")
if(ETASWEEP_LINK_PYTHON AND ETASWEEP_PYTHON)
  configure_file(cmake/LinkPython.cmake.in LinkPython.cmake @ONLY)
  install(SCRIPT ${PROJECT_BINARY_DIR}/LinkPython.cmake)
endif()
install(DIRECTORY jobs DESTINATION ${data_dir} FILES_MATCHING PATTERN *.yaml PATTERN *.csv PATTERN *.py)
install(DIRECTORY slurm/profiles DESTINATION ${data_dir}/slurm)
install(FILES slurm/sweep.sbatch.in DESTINATION ${data_dir}/slurm)
install(PROGRAMS slurm/private-cluster DESTINATION ${data_dir}/slurm)
install(DIRECTORY examples DESTINATION ${data_dir} USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)
install(DIRECTORY share/ TYPE DATA)
install(DIRECTORY docs TYPE DOC)
install(FILES README.md LICENSE CITATION.cff TYPE DOC)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The etasweep authors")
set(CPACK_PACKAGE_DESCRIPTION
  "Computes how neural networks learn over a grid of parameters, on one machine or
under SLURM, into one HDF5 archive, and draws phase diagrams from it.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS
  "openmpi-bin, python3 (>= 3.11), python3-cloudpickle, python3-h5py, python3-matplotlib, python3-pandas, \
python3-tqdm, python3-xarray")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "python3-h5netcdf, slurm-client")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/cmake/prerm)
include(CPack)
