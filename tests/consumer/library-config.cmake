include(CMakeFindDependencyMacro)
find_dependency(zonetick)
include(${CMAKE_CURRENT_LIST_DIR}/library.cmake)
