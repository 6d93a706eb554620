# A user of the installed library, who says nothing of zonetick.
cmake_minimum_required(VERSION 3.20)
project(user C)

find_package(library REQUIRED)
add_executable(user ../main.c)
target_link_libraries(user PRIVATE library::library)
