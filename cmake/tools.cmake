# The zonetick command, and the library of all its parts that the tests link too.
find_package(PkgConfig REQUIRED)
if(WIN32)
  list(APPEND PKG_CONFIG_ARGN --static)
endif()
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd>=1.4.0)
set(system_folders symbols/elsewhere)
if(zonetick_system STREQUAL linux)
  set(system_folders platform/linux symbols record/perf)
endif()

# The recorder drains a pool with the same code that a program drains its own with.
zonetick_tool_sources(tool_sources
  ${system_folders} platform platform/tools format format/codec drain base trace trace/index
  record record/attach record/flight record/net record/session
  query/scan query/replay query/reports query/timeline query/explain query/diff query/history table report check sql
  convert/import convert/export convert/merge tracegen tracegen/backends)
add_library(zonetick_tools STATIC ${tool_sources})
zonetick_own_code(zonetick_tools)
target_include_directories(zonetick_tools PUBLIC src)
target_link_libraries(zonetick_tools PUBLIC zonetick_headers PkgConfig::ZSTD Threads::Threads m)

zonetick_tool_sources(cli_sources cli cli/commands)
add_executable(zonetick_cli ${cli_sources})
zonetick_own_code(zonetick_cli)
set_target_properties(zonetick_cli PROPERTIES OUTPUT_NAME zonetick)
target_link_libraries(zonetick_cli PRIVATE zonetick_tools)

if(NOT zonetick_system STREQUAL linux)
  include(cmake/tools_elsewhere.cmake)
endif()
include(cmake/viewer.cmake)
