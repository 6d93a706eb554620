# What import, the exports and SQL are built on.
if(ZONETICK_TOOLS)
  pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET zlib)
  pkg_check_modules(YAJL REQUIRED IMPORTED_TARGET yajl>=2.0.4)
  pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3>=3.31)
  target_link_libraries(zonetick_tools PUBLIC PkgConfig::ZLIB PkgConfig::YAJL PkgConfig::SQLITE)
endif()
