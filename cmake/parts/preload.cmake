# The libraries behind record's --heap, --waits and --functions. Their copy of the client is hidden, and shares its state
# with any copy that the program has. Only --heap takes the one that stands in front of malloc too.
if(ZONETICK_TOOLS AND zonetick_system STREQUAL linux)
  zonetick_tool_sources(preload_sources preload preload/waits preload/functions)
  zonetick_tool_sources(heap_sources preload/heap)
  add_library(zonetick_preload_common OBJECT ${preload_sources})
  add_library(zonetick_preload MODULE)
  add_library(zonetick_preload_heap MODULE ${heap_sources})
  foreach(target zonetick_preload_common zonetick_preload zonetick_preload_heap)
    zonetick_own_code(${target})
    string(REPLACE _ - name ${target})
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON
      INTERPROCEDURAL_OPTIMIZATION OFF)
    target_include_directories(${target} PRIVATE src)
    target_compile_options(${target} PRIVATE -O2 -U_FORTIFY_SOURCE -fno-semantic-interposition -fno-plt)
    # These are our own wrappers, which read our variables; a compiler takes it that the C library's do not.
    target_compile_options(${target} PRIVATE -fno-builtin-malloc -fno-builtin-calloc -fno-builtin-realloc -fno-builtin-free)
  endforeach()
  target_link_libraries(zonetick_preload_common PUBLIC zonetick_static ${CMAKE_DL_LIBS})
  target_link_options(zonetick_preload_common INTERFACE LINKER:-u,ztk_start
    LINKER:--exclude-libs,ALL LINKER:-z,nodelete LINKER:-z,now LINKER:--gc-sections)
  target_link_libraries(zonetick_preload PRIVATE zonetick_preload_common)
  target_link_libraries(zonetick_preload_heap PRIVATE zonetick_preload_common)
  add_dependencies(zonetick_cli zonetick_preload zonetick_preload_heap)

  file(RELATIVE_PATH bin_to_preload ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/zonetick)
  set_property(SOURCE src/record/preloading.c APPEND PROPERTY COMPILE_DEFINITIONS "BIN_TO_PRELOAD=\"${bin_to_preload}\"")
  if(ZONETICK_INSTALL)
    install(TARGETS zonetick_preload zonetick_preload_heap DESTINATION ${CMAKE_INSTALL_LIBDIR}/zonetick)
  endif()
endif()
