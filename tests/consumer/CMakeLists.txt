# A user's project. Its program gets the switch only by way of its library.
cmake_minimum_required(VERSION 3.20)
project(consumer C)

if(ZONETICK_SOURCE)
  add_subdirectory(${ZONETICK_SOURCE} zonetick)
elseif(ZONETICK_GIT)
  include(FetchContent)
  FetchContent_Declare(zonetick GIT_REPOSITORY ${ZONETICK_GIT} GIT_TAG main)
  FetchContent_MakeAvailable(zonetick)
else()
  find_package(zonetick 0.1 REQUIRED)
endif()

add_library(library STATIC library.c)
target_link_libraries(library PUBLIC zonetick::zonetick)
add_executable(switched main.c)
target_link_libraries(switched PRIVATE library)

if(TARGET zonetick::enabled)
  add_executable(always main.c library.c)
  target_link_libraries(always PRIVATE zonetick::enabled)
endif()

# The library can be installed in turn, for the project in user/.
if(LIBRARY_INSTALL)
  install(TARGETS library EXPORT library)
  install(EXPORT library NAMESPACE library:: DESTINATION lib/cmake/library)
  install(FILES library-config.cmake DESTINATION lib/cmake/library)
endif()
