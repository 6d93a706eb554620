# The client: all that runs inside the profiled program. It needs a C compiler and the C library, and nothing else.

# The tools are built from these too.
set(zonetick_common_sources
  src/platform/cpu.c
  src/platform/linux.c
  src/platform/linux_recorder.c
  src/platform/posix.c
  src/platform/posix_socket.c
  src/format/batch.c
  src/format/block.c
  src/format/builder.c
  src/format/bytes.c
  src/format/columns_encode.c
  src/format/crc32c.c
  src/format/deltas_encode.c
  src/format/intern.c
  src/format/meta.c
  src/format/pool.c
  src/format/stream.c
  src/client/drain.c
  src/client/drain_common.c
  src/client/drain_fibers.c
  src/client/drain_frames.c
  src/client/drain_records.c
  src/client/drain_sites.c
  src/client/timebase.c)

set(zonetick_client_sources
  src/platform/heap_pages.c
  src/platform/linux_modules.c
  src/client/app_info.c
  src/client/calibrate.c
  src/client/chunks.c
  src/client/events.c
  src/client/events_ordered.c
  src/client/fibers.c
  src/client/pool_setup.c
  src/client/service.c
  src/client/service_file.c
  src/client/service_network.c
  src/client/session.c
  src/client/settings.c
  src/client/sites.c
  src/client/threads.c
  src/client/writer.c
  src/client/zones.c)

find_package(Threads REQUIRED)

add_library(zonetick_headers INTERFACE)
target_include_directories(zonetick_headers INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

foreach(kind static shared)
  string(TOUPPER ${kind} type)
  add_library(zonetick_${kind} ${type} ${zonetick_common_sources} ${zonetick_client_sources})
  zonetick_own_code(zonetick_${kind})
  set_target_properties(zonetick_${kind} PROPERTIES
    OUTPUT_NAME zonetick C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON INTERPROCEDURAL_OPTIMIZATION OFF)
  target_include_directories(zonetick_${kind} PRIVATE src)
  target_compile_definitions(zonetick_${kind} PUBLIC ZONETICK_ENABLE)
  # Optimised in every kind of build, since a slow profiler measures itself.
  target_compile_options(zonetick_${kind} PRIVATE -O2 -fno-semantic-interposition -fno-plt -ffunction-sections)
  target_link_libraries(zonetick_${kind} PUBLIC zonetick_headers Threads::Threads)
  if(NOT ZONETICK_INSTALL)
    set_target_properties(zonetick_${kind} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endforeach()

# The shared client is never unloaded, so a plug-in that brought it in can be. Its symbols are bound at load, so that
# the first event in a signal handler does not enter the loader.
set_target_properties(zonetick_shared PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION 0 LINK_DEPENDS ${PROJECT_SOURCE_DIR}/src/client/exports.map)
target_compile_definitions(zonetick_shared PRIVATE ZTK_NEVER_UNLOADED)
target_link_options(zonetick_shared PRIVATE
  LINKER:--version-script=${PROJECT_SOURCE_DIR}/src/client/exports.map LINKER:-z,nodelete LINKER:-z,now
  LINKER:-Bsymbolic-functions LINKER:--gc-sections)

# These run once a session, a thread, a site or a block, so their size matters more than their speed.
set(cold ${zonetick_common_sources} ${zonetick_client_sources})
list(FILTER cold INCLUDE REGEX
  "/(linux.*|posix_socket|heap_pages|block|meta|pool|stream|app_info|pool_setup|service.*|session|settings|threads)\\.c$")
set_source_files_properties(${cold} PROPERTIES COMPILE_OPTIONS -Os)

add_library(zonetick_enabled INTERFACE)
target_link_libraries(zonetick_enabled INTERFACE $<IF:$<BOOL:${ZONETICK_SHARED}>,zonetick_shared,zonetick_static>)

add_library(zonetick_switched INTERFACE)
target_link_libraries(zonetick_switched INTERFACE $<IF:$<BOOL:${ZONETICK_ENABLE}>,zonetick_enabled,zonetick_headers>)

foreach(name headers static shared enabled)
  set_target_properties(zonetick_${name} PROPERTIES EXPORT_NAME ${name})
  add_library(zonetick::${name} ALIAS zonetick_${name})
endforeach()
set_target_properties(zonetick_switched PROPERTIES EXPORT_NAME zonetick)
add_library(zonetick::zonetick ALIAS zonetick_switched)
