# The portable programs, and those for what only Windows has. Any compiler for Windows builds it.
cmake_minimum_required(VERSION 3.20)
project(on_windows C)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_subdirectory(../../platforms/project portable)

foreach(kind static shared)
  add_executable(scenes_${kind} ../scenes.c)
  target_link_libraries(scenes_${kind} PRIVATE zonetick::${kind})
  add_library(library_${kind} MODULE ../library.c)
  set_target_properties(library_${kind} PROPERTIES PREFIX "")
  target_link_libraries(library_${kind} PRIVATE zonetick::${kind})
  add_executable(tracy_${kind} ../tracy.c)
  target_compile_definitions(tracy_${kind} PRIVATE TRACY_ENABLE)
  target_link_libraries(tracy_${kind} PRIVATE zonetick::tracy_${kind})
endforeach()

add_executable(scenes_off ../scenes.c)
target_link_libraries(scenes_off PRIVATE zonetick::headers)
