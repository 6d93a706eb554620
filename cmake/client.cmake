# The client: all that runs inside the profiled program. It needs a C compiler and the C library, and nothing else.
include(${CMAKE_CURRENT_LIST_DIR}/sources.cmake)
zonetick_client_sources(zonetick_client_sources ${zonetick_system})

find_package(Threads REQUIRED)

# The client is optimised in every kind of build, since a slow profiler measures itself. MSVC refuses that beside its
# run-time checks and Edit and Continue. These variables are this folder's, so a project around it keeps its own.
if(MSVC)
  foreach(flags CMAKE_C_FLAGS CMAKE_C_FLAGS_DEBUG)
    string(REGEX REPLACE "[-/](RTC[1csu]+|Od|Ob0)" "" ${flags} "${${flags}}")
    string(REGEX REPLACE "[-/]ZI" "/Zi" ${flags} "${${flags}}")
  endforeach()
  if(CMAKE_MSVC_DEBUG_INFORMATION_FORMAT MATCHES EditAndContinue)
    set(CMAKE_MSVC_DEBUG_INFORMATION_FORMAT ProgramDatabase)
  endif()
  set(CMAKE_MSVC_RUNTIME_CHECKS "")
endif()

foreach(kind static shared)
  string(TOUPPER ${kind} type)
  add_library(zonetick_${kind} ${type} ${zonetick_client_sources})
  add_library(zonetick::${kind} ALIAS zonetick_${kind})
  zonetick_own_code(zonetick_${kind})
  set_target_properties(zonetick_${kind} PROPERTIES OUTPUT_NAME zonetick EXPORT_NAME ${kind} IS_ZONETICK_CLIENT ON
    C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON INTERPROCEDURAL_OPTIMIZATION OFF)
  target_include_directories(zonetick_${kind} PRIVATE src)
  target_compile_definitions(zonetick_${kind} PUBLIC ZONETICK_ENABLE)
  target_compile_options(zonetick_${kind} PRIVATE -O2 "$<$<NOT:$<BOOL:${MSVC}>>:-ffunction-sections;-fdata-sections>")
  if(zonetick_system MATCHES "linux|freebsd")
    target_compile_options(zonetick_${kind} PRIVATE -fno-semantic-interposition -fno-plt)
  endif()
  target_link_libraries(zonetick_${kind} PUBLIC zonetick_headers $<IF:$<BOOL:${WIN32}>,ws2_32,Threads::Threads>)
  if(NOT ZONETICK_INSTALL)
    set_target_properties(zonetick_${kind} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endforeach()

set_target_properties(zonetick_static PROPERTIES OUTPUT_NAME zonetick${zonetick_static_suffix})
set_target_properties(zonetick_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
zonetick_export_list(zonetick_shared client)
target_compile_definitions(zonetick_shared PRIVATE ZTK_NEVER_UNLOADED)
if(zonetick_system STREQUAL windows)
  target_compile_definitions(zonetick_shared PRIVATE ZTK_I_BUILDING_DLL INTERFACE ZONETICK_DLL)
  target_link_options(zonetick_shared PRIVATE $<$<C_COMPILER_ID:GNU>:-static-libgcc>)
elseif(NOT zonetick_system STREQUAL macos)
  # The shared client is never unloaded, so a plug-in that brought it in can be. Its symbols are bound at load, so that
  # the first event in a signal handler does not enter the loader.
  target_link_options(zonetick_shared PRIVATE
    LINKER:-z,nodelete LINKER:-z,now LINKER:-Bsymbolic-functions LINKER:--gc-sections)
endif()

# For all but the paths that every event takes, size matters more than speed. And no stack that the program unwinds passes
# through the drain; a debugger has its own tables. The tools build some of these files too, for speed.
set(in_client "$<BOOL:$<TARGET_PROPERTY:IS_ZONETICK_CLIENT>>")
zonetick_sources(cold ${zonetick_system} " " "tools|hot" ${zonetick_client_folders})
set_property(SOURCE ${cold} APPEND PROPERTY COMPILE_OPTIONS $<${in_client}:-Os>)
if(zonetick_system STREQUAL linux)
  zonetick_sources(never_unwound linux " " tools format format/codec drain)
  set_property(SOURCE ${never_unwound} APPEND PROPERTY COMPILE_OPTIONS $<${in_client}:-fno-asynchronous-unwind-tables>)
endif()
