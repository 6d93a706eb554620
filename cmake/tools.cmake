# The zonetick command, and the library of all its parts that the tests link too.
find_package(PkgConfig REQUIRED)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd>=1.4.0)
pkg_check_modules(ELF REQUIRED IMPORTED_TARGET libelf)

file(GLOB tool_sources CONFIGURE_DEPENDS
  src/format/*_decode.c src/base/*.c src/trace/*.c src/symbols/*.c src/record/*.c src/query/*.c src/convert/*.c
  src/tracegen/*.c)
# The recorder drains a pool with the same code that a program drains its own with.
set(common_sources ${zonetick_client_sources})
list(FILTER common_sources INCLUDE REGEX "/src/(format/[^/]*|client/(drain[^/]*|timebase\\.c)|platform/[^/]*)$")
list(FILTER common_sources EXCLUDE REGEX "/(heap_pages|linux_modules|linux_stacks)\\.c$")
add_library(zonetick_tools STATIC ${common_sources} ${tool_sources} src/platform/heap_libc.c)
zonetick_own_code(zonetick_tools)
target_include_directories(zonetick_tools PUBLIC src)
target_link_libraries(zonetick_tools PUBLIC zonetick_headers PkgConfig::ZSTD PkgConfig::ELF Threads::Threads m)

file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c)
add_executable(zonetick_cli ${cli_sources})
zonetick_own_code(zonetick_cli)
set_target_properties(zonetick_cli PROPERTIES OUTPUT_NAME zonetick)
target_link_libraries(zonetick_cli PRIVATE zonetick_tools)

include(cmake/viewer.cmake)
