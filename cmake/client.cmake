# The client: all that runs inside the profiled program. It needs a C compiler and the C library, and nothing else.

# The tools are built from these too.
file(GLOB zonetick_common_sources CONFIGURE_DEPENDS src/format/*.c src/client/drain*.c src/client/timebase.c)
list(FILTER zonetick_common_sources EXCLUDE REGEX "_decode\\.c$")
list(APPEND zonetick_common_sources
  src/platform/cpu.c
  src/platform/linux.c
  src/platform/linux_recorder.c
  src/platform/posix.c
  src/platform/posix_socket.c)

file(GLOB zonetick_client_sources CONFIGURE_DEPENDS src/client/*.c)
list(REMOVE_ITEM zonetick_client_sources ${zonetick_common_sources})
list(APPEND zonetick_client_sources src/platform/heap_pages.c src/platform/linux_modules.c)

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
  "/(linux.*|posix_socket|heap_pages|block|meta|pool|stream|app_info|.*gpu.*|account|.*counters|meter_report|pool_setup|service.*|session|settings|threads)\\.c$")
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
