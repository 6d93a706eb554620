include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/zonetick)

install(DIRECTORY include/ TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
if(ZONETICK_TOOLS)
  install(TARGETS zonetick_cli)
endif()

# zonetick::zonetick and zonetick::enabled follow the consumer's options, so the package file makes them afresh. They
# are exported all the same, to a file that nothing reads, so that a library which links them can itself be exported.
install(TARGETS zonetick_headers zonetick_static zonetick_shared EXPORT zonetick-targets)
install(EXPORT zonetick-targets NAMESPACE zonetick:: DESTINATION ${package_dir})
install(TARGETS zonetick_enabled zonetick_switched EXPORT zonetick-names)
install(EXPORT zonetick-names NAMESPACE zonetick:: DESTINATION ${package_dir} COMPONENT unused EXCLUDE_FROM_ALL)

write_basic_package_version_file(zonetick-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/zonetick-config.cmake ${PROJECT_BINARY_DIR}/zonetick-config-version.cmake DESTINATION ${package_dir})

# Relative to the file itself, so that it holds wherever the package is installed or moved to.
file(RELATIVE_PATH pc_includedir ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/zonetick.pc.in zonetick.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/zonetick.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
