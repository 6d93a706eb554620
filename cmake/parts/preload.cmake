# The library behind record's --heap, --waits and --functions. Its copy of the client is hidden, and shares its state
# with any copy that the program has.
if(ZONETICK_TOOLS AND zonetick_system STREQUAL linux)
  zonetick_tool_sources(preload_sources preload preload/heap preload/waits preload/functions)
  add_library(zonetick_preload MODULE ${preload_sources})
  zonetick_own_code(zonetick_preload)
  set_target_properties(zonetick_preload PROPERTIES OUTPUT_NAME zonetick-preload C_VISIBILITY_PRESET hidden
    INTERPROCEDURAL_OPTIMIZATION OFF)
  target_include_directories(zonetick_preload PRIVATE src)
  target_compile_options(zonetick_preload PRIVATE -O2 -U_FORTIFY_SOURCE -fno-semantic-interposition -fno-plt)
  # These are our own wrappers, which read our variables; a compiler takes it that the C library's do not.
  target_compile_options(zonetick_preload PRIVATE -fno-builtin-malloc -fno-builtin-calloc -fno-builtin-realloc
    -fno-builtin-free)
  target_link_libraries(zonetick_preload PRIVATE zonetick_static ${CMAKE_DL_LIBS})
  target_link_options(zonetick_preload PRIVATE LINKER:-u,ztk_start
    LINKER:--exclude-libs,ALL LINKER:-z,nodelete LINKER:-z,now LINKER:--gc-sections)
  add_dependencies(zonetick_cli zonetick_preload)

  file(RELATIVE_PATH bin_to_preload ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/zonetick)
  set_property(SOURCE src/record/preloading.c APPEND PROPERTY COMPILE_DEFINITIONS "BIN_TO_PRELOAD=\"${bin_to_preload}\"")
  if(ZONETICK_INSTALL)
    install(TARGETS zonetick_preload DESTINATION ${CMAKE_INSTALL_LIBDIR}/zonetick)
  endif()
endif()
