# Typed tracepoints: the library zonetick-ctf, and the generator.
set(ctf_writer_sources src/ctf/metadata.c src/ctf/stream.c)
if(ZONETICK_TOOLS)
  target_sources(zonetick_tools PRIVATE ${ctf_writer_sources})
endif()

if(NOT WIN32)
  foreach(kind static shared)
    string(TOUPPER ${kind} type)
    set(target zonetick_ctf_${kind})
    add_library(${target} ${type} ${ctf_writer_sources} src/ctf/program.c)
    add_library(zonetick::ctf_${kind} ALIAS ${target})
    zonetick_own_code(${target})
    set_target_properties(${target} PROPERTIES OUTPUT_NAME zonetick-ctf EXPORT_NAME ctf_${kind}
      C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON INTERPROCEDURAL_OPTIMIZATION OFF)
    target_compile_options(${target} PRIVATE -O2)
    target_include_directories(${target} PRIVATE src)
    target_link_libraries(${target} PUBLIC zonetick_headers Threads::Threads)
    if(NOT ZONETICK_INSTALL)
      set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON)
    endif()
  endforeach()
  set_target_properties(zonetick_ctf_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
  zonetick_export_list(zonetick_ctf_shared ctf)
  if(NOT APPLE)
    # Its threads keep their streams for as long as they live.
    target_link_options(zonetick_ctf_shared PRIVATE LINKER:-z,nodelete)
  endif()
endif()

# gen and scan need only the C library, so a project that adds this one can have them without the tools.
if(zonetick_system STREQUAL linux AND NOT CMAKE_CROSSCOMPILING)
  zonetick_tool_sources(generator_sources tracegen tracegen/backends)
  add_executable(zonetick_generator EXCLUDE_FROM_ALL ${generator_sources}
    src/cli/generator/main.c src/cli/command.c src/cli/progress.c src/cli/generating.c
    src/cli/commands/gen.c src/cli/commands/scan.c
    src/base/error.c src/base/escape.c src/base/file_mode.c src/base/output.c src/base/paths.c
    src/base/text_file.c src/base/units.c src/base/vec.c src/platform/tools/files_posix.c src/platform/tools/process_posix.c
    src/format/bytes.c src/format/intern.c src/format/quantity.c src/platform/heap_libc.c)
  zonetick_own_code(zonetick_generator)
  target_include_directories(zonetick_generator PRIVATE src)
  target_link_libraries(zonetick_generator PRIVATE zonetick_headers Threads::Threads m)
endif()

if(ZONETICK_INSTALL AND NOT WIN32)
  install(TARGETS zonetick_ctf_static zonetick_ctf_shared EXPORT zonetick-targets)
  configure_file(cmake/zonetick-ctf.pc.in zonetick-ctf.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/zonetick-ctf.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()
