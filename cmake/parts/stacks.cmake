# Symbols, for the tools.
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
