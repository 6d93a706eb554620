# A program with two libraries that have profiling of their own, off by default. Turn either on, or both:
#   cmake -S . -B build -DSHARDS_PROFILE=ON -DPIPE_PROFILE=ON && cmake --build build && zonetick record -- build/shop
cmake_minimum_required(VERSION 3.20)
project(shop C CXX)

add_subdirectory(shards)
add_subdirectory(pipe)
add_executable(shop main.cpp)
target_link_libraries(shop PRIVATE shards pipe)
install(TARGETS shop)
