# The zonetick command, and the library of all its parts that the tests link too.
find_package(PkgConfig REQUIRED)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd>=1.4.0)
pkg_check_modules(ELF REQUIRED IMPORTED_TARGET libelf)

# The recorder drains a pool with the same code that a program drains its own with.
zonetick_tool_sources(tool_sources
  platform platform/linux format format/codec drain base trace trace/index symbols
  record record/perf record/flight record/net record/session
  query/scan query/replay query/reports query/timeline query/explain query/diff query/history table report check sql
  convert/import convert/export convert/merge tracegen tracegen/backends)
add_library(zonetick_tools STATIC ${tool_sources})
zonetick_own_code(zonetick_tools)
target_include_directories(zonetick_tools PUBLIC src)
target_link_libraries(zonetick_tools PUBLIC zonetick_headers PkgConfig::ZSTD PkgConfig::ELF Threads::Threads m)

zonetick_tool_sources(cli_sources cli cli/commands)
add_executable(zonetick_cli ${cli_sources})
zonetick_own_code(zonetick_cli)
set_target_properties(zonetick_cli PROPERTIES OUTPUT_NAME zonetick)
target_link_libraries(zonetick_cli PRIVATE zonetick_tools)

include(cmake/viewer.cmake)
