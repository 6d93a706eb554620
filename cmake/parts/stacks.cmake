# Call stacks in the client, and symbols in the tools.
set(stack_source portable_stacks.c)
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  set(stack_source linux_stacks.c)
endif()
foreach(kind static shared)
  target_sources(zonetick_${kind} PRIVATE ${PROJECT_SOURCE_DIR}/src/platform/${stack_source})
endforeach()

if(ZONETICK_TOOLS)
  pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET libdw>=0.175 libelf zlib)
  # The C++ library is there for its demangler alone, which gcc also has in a small archive.
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libsupc++.a
    OUTPUT_VARIABLE demangler OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(NOT IS_ABSOLUTE "${demangler}")
    set(demangler -l:libstdc++.so.6)
  endif()
  target_link_libraries(zonetick_tools PUBLIC PkgConfig::LIBDW ${demangler} ${CMAKE_DL_LIBS})
endif()
