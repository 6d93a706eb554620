# What import, the exports and SQL are built on.
if(ZONETICK_TOOLS)
  pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET zlib)
  pkg_check_modules(YAJL REQUIRED IMPORTED_TARGET yajl>=2.0.4)
  pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3>=3.31)
  target_link_libraries(zonetick_tools PUBLIC PkgConfig::ZLIB PkgConfig::YAJL PkgConfig::SQLITE ${CMAKE_DL_LIBS})

  # On Linux libarchive is loaded and not linked, which would double the time that every command takes to start.
  pkg_check_modules(ARCHIVE REQUIRED IMPORTED_TARGET libarchive>=3.4)
  if(NOT zonetick_system STREQUAL linux)
    target_link_libraries(zonetick_tools PUBLIC PkgConfig::ARCHIVE)
  endif()
  set(archive_library libarchive.so.13)
  if(NOT ARCHIVE_LIBDIR IN_LIST CMAKE_C_IMPLICIT_LINK_DIRECTORIES)
    string(PREPEND archive_library ${ARCHIVE_LIBDIR}/)
  endif()
  set_source_files_properties(src/convert/import/text_source.c PROPERTIES
    COMPILE_DEFINITIONS "ARCHIVE_LIBRARY=\"${archive_library}\"" INCLUDE_DIRECTORIES "${ARCHIVE_INCLUDE_DIRS}")
  list(APPEND zonetick_loaded_packages "libarchive13 (>= 3.4)")
endif()
