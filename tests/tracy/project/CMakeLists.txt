# A project written for Tracy, in each of the ways in which those get it.
cmake_minimum_required(VERSION 3.20)
project(written_for_tracy C)

if(WAY STREQUAL "fetch")
  include(FetchContent)
  FetchContent_Declare(tracy URL ${CMAKE_CURRENT_SOURCE_DIR}/absent.tar)
  FetchContent_MakeAvailable(tracy)
  target_compile_options(TracyClient PRIVATE -w)
elseif(WAY STREQUAL "source")
  add_subdirectory(${ZONETICK_SOURCE} zonetick)
elseif(WAY STREQUAL "ours")
  find_package(zonetick-tracy REQUIRED)
else()
  find_package(Tracy 0.11 CONFIG REQUIRED)
endif()

add_executable(program ../marks.c)
target_link_libraries(program PRIVATE Tracy::TracyClient)
