# Built with each cross compiler, as a user's project would be.
cmake_minimum_required(VERSION 3.20)
project(portable C)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})
set(ZONETICK_WERROR ON CACHE BOOL "")
add_subdirectory(../../.. zonetick)
find_package(Threads REQUIRED)

foreach(kind static shared)
  add_executable(portable_${kind} ../portable.c)
  target_link_libraries(portable_${kind} PRIVATE zonetick::${kind} ${CMAKE_DL_LIBS})
  add_library(plugin_${kind} MODULE ../plugin.c)
  set_target_properties(plugin_${kind} PROPERTIES PREFIX "" SUFFIX .plugin)
  target_link_libraries(plugin_${kind} PRIVATE zonetick::${kind})
  target_link_options(plugin_${kind} PRIVATE $<$<C_COMPILER_ID:GNU>:-static-libgcc>)
endforeach()

add_executable(portable_off ../portable.c)
target_link_libraries(portable_off PRIVATE zonetick::headers Threads::Threads ${CMAKE_DL_LIBS})
