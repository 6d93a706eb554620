# The client's sources, for the build and for the script that makes the copy-in files.
get_filename_component(zonetick_root ${CMAKE_CURRENT_LIST_DIR} DIRECTORY)
set(zonetick_systems linux macos freebsd windows)

# Those for a system, or with `all`, those that are the same on every one.
function(zonetick_client_sources result system)
  set(table ${zonetick_root}/src/client/sources.txt)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${table})
  file(STRINGS ${table} rows REGEX "^[^#]* (all|${system})( |$)")
  list(TRANSFORM rows REPLACE "^([^ ]+) .*" "${zonetick_root}/src/\\1")
  set(${result} ${rows} PARENT_SCOPE)
endfunction()
