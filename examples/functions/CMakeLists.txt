# A project that knows nothing of zonetick. To see its functions:
#
#   cmake -B build -DCMAKE_C_COMPILER_LAUNCHER="zonetick;cc" && cmake --build build
#   zonetick record --functions -- build/queens 11
#   zonetick stats queens.ztk
cmake_minimum_required(VERSION 3.16)
project(queens C)
add_executable(queens queens.c)
