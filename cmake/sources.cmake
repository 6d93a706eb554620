# The client's sources, for the build and for the script that makes the copy-in files.
get_filename_component(zonetick_root ${CMAKE_CURRENT_LIST_DIR} DIRECTORY)
set(zonetick_systems linux macos freebsd windows)

# Those for a system, or with `portable`, those that are the same on all.
function(zonetick_client_sources result system)
  if(NOT CMAKE_SCRIPT_MODE_FILE)
    set(watch CONFIGURE_DEPENDS)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${zonetick_root}/src/platform/systems.txt)
  endif()
  file(GLOB sources ${watch} ${zonetick_root}/src/format/*.c ${zonetick_root}/src/client/*.c)
  list(FILTER sources EXCLUDE REGEX "_decode\\.c$")
  file(STRINGS ${zonetick_root}/src/platform/systems.txt rows REGEX "^[^#]* ${system}( |$)")
  list(TRANSFORM rows REPLACE "^([^ ]+) .*" "${zonetick_root}/src/platform/\\1")
  set(${result} ${sources} ${rows} PARENT_SCOPE)
endfunction()
