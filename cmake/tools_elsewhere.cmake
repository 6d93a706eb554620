# What the command needs on Windows, macOS and FreeBSD.
target_compile_definitions(zonetick_tools PUBLIC LIBRARIES_ARE_LINKED)
set(tools_platform ${PROJECT_SOURCE_DIR}/src/platform/tools)
if(zonetick_system STREQUAL macos)
  target_compile_options(zonetick_tools PUBLIC "SHELL:-include \"${tools_platform}/macos_posix.h\"")
endif()
if(NOT zonetick_system STREQUAL windows)
  return()
endif()

if(NOT MINGW)
  message(FATAL_ERROR "zonetick.exe is built with MinGW-w64; the programs that it records may use any compiler. "
    "Choose that compiler, or set ZONETICK_TOOLS=OFF to build only the client")
endif()

# The files that the client has too are compiled as they are there.
zonetick_tool_sources(client_platform platform)
add_library(zonetick_tools_platform OBJECT ${client_platform})
zonetick_own_code(zonetick_tools_platform)
target_include_directories(zonetick_tools_platform PRIVATE src include)
get_target_property(tool_sources zonetick_tools SOURCES)
list(REMOVE_ITEM tool_sources ${client_platform})
set_property(TARGET zonetick_tools PROPERTY SOURCES ${tool_sources} $<TARGET_OBJECTS:zonetick_tools_platform>)

foreach(header fnmatch.h sys/mman.h sys/resource.h sys/uio.h)
  file(CONFIGURE OUTPUT posix_headers/${header} CONTENT "/* win32_posix.h has what would be here. */\n")
endforeach()
target_include_directories(zonetick_tools PUBLIC ${PROJECT_BINARY_DIR}/posix_headers)
target_compile_options(zonetick_tools PUBLIC "SHELL:-include \"${tools_platform}/win32_posix.h\""
  # Here gcc does not align the stack for the AVX registers that it saves there.
  $<$<C_COMPILER_ID:GNU>:-Wa,-muse-unaligned-vector-move>)
target_link_libraries(zonetick_tools PUBLIC ws2_32 bcrypt dbghelp)

enable_language(RC)
add_library(zonetick_manifest OBJECT src/cli/zonetick.rc)
set_property(SOURCE src/cli/zonetick.rc PROPERTY OBJECT_DEPENDS ${PROJECT_SOURCE_DIR}/src/cli/zonetick.manifest)
target_link_libraries(zonetick_cli PRIVATE zonetick_manifest)
# One file that needs nothing installed, and whose threads have as much stack as on Linux.
target_link_options(zonetick_cli PRIVATE -static LINKER:--gc-sections LINKER:--stack,8388608)

# The licences of the libraries that are inside it, from where vcpkg and scripts/windows-libraries keep them.
if(ZONETICK_INSTALL)
  file(GLOB licences ${ZSTD_LIBRARY_DIRS}/../share/*/copyright)
  foreach(licence ${licences})
    string(REGEX REPLACE ".*/([^/]+)/copyright" "\\1" library ${licence})
    install(FILES ${licence} TYPE DOC RENAME LICENSE.${library})
  endforeach()
endif()

# The linker writes an import library for a program too, which would replace that of the client's DLL.
set_target_properties(zonetick_cli PROPERTIES ARCHIVE_OUTPUT_NAME zonetick-command)
