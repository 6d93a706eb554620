# The symbol versions of the wrappers behind `record --waits`. On processors that glibc came to later, it has only one.
if(TARGET zonetick_preload)
  set(has_old_versions 0)
  if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|i.86)$")
    set(has_old_versions 1)
    target_link_options(zonetick_preload_common INTERFACE
      LINKER:--version-script=${PROJECT_SOURCE_DIR}/src/preload/waits/versions.map)
  endif()
  target_compile_definitions(zonetick_preload_common PRIVATE HAS_OLD_VERSIONS=${has_old_versions})
endif()
