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

# Between mingw's ABI and MSVC's, only the DLL links.
if(WIN32 AND TARGET zonetick::static)
  get_target_property(zonetick_archive zonetick::static LOCATION)
  if(NOT zonetick_archive MATCHES "\\${CMAKE_STATIC_LIBRARY_SUFFIX}$")
    set(ZONETICK_SHARED ON)
  endif()
endif()

include(${CMAKE_CURRENT_LIST_DIR}/switch.cmake)
if(NOT TARGET zonetick::zonetick)
  zonetick_name_targets(zonetick::headers zonetick::static zonetick::shared
    "${CMAKE_CURRENT_LIST_DIR} was installed from a build without one")
endif()
cmake_policy(POP)

include(${CMAKE_CURRENT_LIST_DIR}/tracepoints.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/gate.cmake)
