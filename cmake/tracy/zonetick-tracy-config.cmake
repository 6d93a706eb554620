# find_package(zonetick-tracy) gives Tracy::TracyClient.
include(CMakeFindDependencyMacro)
find_dependency(zonetick CONFIG PATHS ${CMAKE_CURRENT_LIST_DIR}/../zonetick NO_DEFAULT_PATH)
set(zonetick_tracy_imported ON)
include(${CMAKE_CURRENT_LIST_DIR}/client.cmake)
unset(zonetick_tracy_imported)
