include(${CMAKE_CURRENT_LIST_DIR}/etasweepTargets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/AddModel.cmake)
