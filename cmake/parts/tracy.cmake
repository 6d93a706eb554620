# libzonetick-tracy and its headers: Tracy's source API over the client.
option(ZONETICK_AS_TRACY "Provide the target Tracy::TracyClient, which records into zonetick" OFF)
option(ZONETICK_TRACY_PC "Install tracy.pc, so that Meson and pkg-config take zonetick for Tracy" ON)

if(NOT TARGET zonetick_static)
  return()
endif()

# Only on ELF is there a shared one.
set(tracy_kinds static)
if(zonetick_system MATCHES "linux|freebsd")
  list(APPEND tracy_kinds shared)
endif()

file(GLOB tracy_sources CONFIGURE_DEPENDS src/bindings/tracy_*.c)
foreach(kind ${tracy_kinds})
  string(TOUPPER ${kind} type)
  set(target zonetick_tracy_${kind})
  add_library(${target} ${type} ${tracy_sources})
  add_library(zonetick::tracy_${kind} ALIAS ${target})
  zonetick_own_code(${target})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME zonetick-tracy EXPORT_NAME tracy_${kind}
    C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON INTERPROCEDURAL_OPTIMIZATION OFF)
  target_compile_options(${target} PRIVATE -O2)
  target_include_directories(${target} PRIVATE src include)
  target_compile_definitions(${target} PRIVATE ZONETICK_ENABLE)
  foreach(folder zonetick-tracy zonetick-tracy/tracy)
    target_include_directories(${target} INTERFACE
      $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include/${folder}> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/${folder}>)
  endforeach()
  # Only linked, so that ZONETICK_ENABLE stays the program's own choice.
  target_link_libraries(${target} PRIVATE zonetick_${kind})
  if(ZONETICK_INSTALL)
    install(TARGETS ${target} EXPORT zonetick-targets)
  else()
    set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endforeach()

if(TARGET zonetick_tracy_shared)
  target_compile_options(zonetick_tracy_shared PRIVATE -fno-semantic-interposition)
  target_link_libraries(zonetick_tracy_shared INTERFACE $<LINK_ONLY:zonetick_shared>)
  set_target_properties(zonetick_tracy_shared PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
  zonetick_export_list(zonetick_tracy_shared bindings)
  # It is never unloaded, since the client holds on to its sites.
  target_link_options(zonetick_tracy_shared PRIVATE LINKER:-z,nodelete LINKER:-z,now LINKER:-Bsymbolic-functions)
endif()

if(ZONETICK_AS_TRACY)
  include(cmake/tracy/client.cmake)
endif()

if(ZONETICK_INSTALL)
  install(DIRECTORY cmake/tracy/ DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/zonetick-tracy)
  configure_file(cmake/zonetick-tracy.pc.in zonetick-tracy.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/zonetick-tracy.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
  if(ZONETICK_TRACY_PC)
    install(FILES cmake/tracy.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
  endif()
endif()
