# find_package(Tracy) comes here only if Tracy_DIR names this folder, so an installed zonetick never hides a real Tracy.
include(${CMAKE_CURRENT_LIST_DIR}/zonetick-tracy-config.cmake)
