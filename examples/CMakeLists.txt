find_package(PkgConfig REQUIRED)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd>=1.4.0)

add_executable(pack pack/main.c pack/queue.c pack/squeeze.c)
zonetick_own_code(pack)
target_link_libraries(pack PRIVATE zonetick::enabled PkgConfig::ZSTD)

add_executable(game game/main.c game/jobs.c)
zonetick_own_code(game)
target_link_libraries(game PRIVATE zonetick::enabled)

add_executable(arms arms/main.c arms/checksum.c)
zonetick_own_code(arms)
target_link_libraries(arms PRIVATE zonetick::enabled)

include(CheckLanguage)
check_language(CXX)
if(CMAKE_CXX_COMPILER)
  enable_language(CXX)
  add_executable(server server/main.cpp)
  zonetick_own_code(server)
  target_compile_features(server PRIVATE cxx_std_17)
  target_link_libraries(server PRIVATE zonetick::enabled)
endif()

include(render/render.cmake)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
# These are projects of their own, which the tests build.
zonetick_add_folders(functions gate libraries)
