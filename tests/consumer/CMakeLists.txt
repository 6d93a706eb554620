# A user's project. Its program gets the switch only by way of its library.
cmake_minimum_required(VERSION 3.20)
project(consumer C)

if(ZONETICK_SOURCE)
  add_subdirectory(${ZONETICK_SOURCE} zonetick)
else()
  find_package(zonetick 0.1 REQUIRED)
endif()

add_library(library STATIC library.c)
target_link_libraries(library PUBLIC zonetick::zonetick)
add_executable(switched main.c)
target_link_libraries(switched PRIVATE library)

add_executable(always main.c library.c)
target_link_libraries(always PRIVATE zonetick::enabled)
