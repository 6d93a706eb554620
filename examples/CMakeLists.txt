find_package(PkgConfig REQUIRED)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd>=1.4.0)

add_executable(pack pack/main.c pack/queue.c pack/squeeze.c)
zonetick_own_code(pack)
target_link_libraries(pack PRIVATE zonetick::enabled PkgConfig::ZSTD)
