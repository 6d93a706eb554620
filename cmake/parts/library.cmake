# libzonetick-trace. Shared only, so that the tools' many plain names stay hidden from the program and from its client.
if(NOT ZONETICK_TOOLS OR NOT zonetick_system STREQUAL linux)
  return()
endif()

add_library(zonetick_trace SHARED src/api/trace.c)
add_library(zonetick::trace ALIAS zonetick_trace)
zonetick_own_code(zonetick_trace)
target_link_libraries(zonetick_trace PUBLIC zonetick_headers PRIVATE zonetick_tools)
zonetick_export_list(zonetick_trace api)
target_link_options(zonetick_trace PRIVATE LINKER:--as-needed)
set_target_properties(zonetick_trace PROPERTIES
  OUTPUT_NAME zonetick-trace EXPORT_NAME trace VERSION ${PROJECT_VERSION} SOVERSION 0 C_VISIBILITY_PRESET hidden)

if(ZONETICK_INSTALL)
  install(TARGETS zonetick_trace EXPORT zonetick-targets)
  configure_file(cmake/zonetick-trace.pc.in zonetick-trace.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/zonetick-trace.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endif()
