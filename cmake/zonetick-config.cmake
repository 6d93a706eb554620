# zonetick::zonetick   follows the option ZONETICK_ENABLE, and passes it on to all that link it
# zonetick::enabled    is always on
# Both link the static client, or the shared one if ZONETICK_SHARED is on.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/zonetick-targets.cmake)

cmake_policy(PUSH)
cmake_policy(VERSION 3.20)
option(ZONETICK_ENABLE "Turn zonetick's macros on in all that link zonetick::zonetick" OFF)
option(ZONETICK_SHARED "Have zonetick::zonetick and zonetick::enabled link the shared client" ${BUILD_SHARED_LIBS})

if(NOT TARGET zonetick::zonetick)
  add_library(zonetick::enabled INTERFACE IMPORTED)
  add_library(zonetick::zonetick INTERFACE IMPORTED)
  target_link_libraries(zonetick::enabled INTERFACE $<IF:$<BOOL:${ZONETICK_SHARED}>,zonetick::shared,zonetick::static>)
  target_link_libraries(zonetick::zonetick INTERFACE $<IF:$<BOOL:${ZONETICK_ENABLE}>,zonetick::enabled,zonetick::headers>)
endif()
cmake_policy(POP)
