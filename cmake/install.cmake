include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/zonetick)

install(DIRECTORY include/ TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
install(TARGETS zonetick_headers EXPORT zonetick-targets)
install(EXPORT zonetick-targets NAMESPACE zonetick:: DESTINATION ${package_dir})

write_basic_package_version_file(zonetick-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/zonetick-config.cmake cmake/switch.cmake cmake/gate.cmake cmake/tracepoints.cmake
  ${PROJECT_BINARY_DIR}/zonetick-config-version.cmake DESTINATION ${package_dir})

set(copy_in zonetick.c zonetick.h zonetick.hpp)
list(TRANSFORM copy_in PREPEND ${PROJECT_BINARY_DIR}/amalgamation/)
include(cmake/sources.cmake)
list(TRANSFORM zonetick_client_folders REPLACE ".+" "src/\\0/*" OUTPUT_VARIABLE client_files)
file(GLOB_RECURSE copied CONFIGURE_DEPENDS include/* ${client_files})
add_custom_command(OUTPUT ${copy_in}
  COMMAND ${CMAKE_COMMAND} -DTO=${PROJECT_BINARY_DIR}/amalgamation -P ${PROJECT_SOURCE_DIR}/cmake/amalgamate.cmake
  DEPENDS ${copied} cmake/amalgamate.cmake COMMENT "Making the copy-in files" VERBATIM)
add_custom_target(zonetick_amalgamation ALL DEPENDS ${copy_in})
install(FILES ${copy_in} DESTINATION ${CMAKE_INSTALL_DATADIR}/zonetick/amalgamation)

if(ZONETICK_CLIENT)
  install(TARGETS zonetick_static zonetick_shared EXPORT zonetick-targets)
  set(pc_system_libs -pthread)
  if(WIN32)
    set(pc_system_libs -lws2_32)
  endif()
  configure_file(cmake/zonetick.pc.in zonetick.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/zonetick.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()

if(ZONETICK_TOOLS)
  install(TARGETS zonetick_cli)
  install(DIRECTORY docs/ TYPE DOC)
  install(DIRECTORY examples TYPE DOC USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE PATTERN target EXCLUDE)
  include(cmake/manuals.cmake)
endif()

if(top_level)
  include(cmake/packages.cmake)
endif()
