# Symbols, for the tools.
if(ZONETICK_TOOLS AND zonetick_system STREQUAL linux)
  pkg_check_modules(LIBDW REQUIRED IMPORTED_TARGET libdw>=0.175 libelf zlib liblzma)
  # The demanglers of C++ and Rust, from binutils.
  find_library(LIBIBERTY iberty REQUIRED)
  target_link_libraries(zonetick_tools PUBLIC PkgConfig::LIBDW ${LIBIBERTY} ${CMAKE_DL_LIBS})

  # Capstone is large, and only the viewer's disassembly needs it, so it is loaded and not linked.
  pkg_check_modules(CAPSTONE QUIET capstone>=4)
  if(CAPSTONE_FOUND)
    string(REGEX MATCH "^[0-9]+" capstone_major ${CAPSTONE_VERSION})
    set(capstone_library libcapstone.so.${capstone_major})
    if(NOT CAPSTONE_LIBDIR IN_LIST CMAKE_C_IMPLICIT_LINK_DIRECTORIES)
      string(PREPEND capstone_library ${CAPSTONE_LIBDIR}/)
    endif()
    target_include_directories(zonetick_tools SYSTEM PRIVATE ${CAPSTONE_INCLUDE_DIRS})
    set_source_files_properties(src/symbols/disassembly.c PROPERTIES
      COMPILE_DEFINITIONS "CAPSTONE_LIBRARY=\"${capstone_library}\"")
    list(APPEND zonetick_loaded_packages libcapstone${capstone_major})
  endif()
endif()
