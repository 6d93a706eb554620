# The header is single-threaded, so ThreadSanitizer has nothing to find in it.
if(sanitizer STREQUAL thread)
  return()
endif()
foreach(name ${zonetick_luas})
  add_test_program(host_lua${name} host.c LINK zonetick::static PkgConfig::zonetick_lua_${name})
  add_test_program(host_lua${name}_off host.c LINK zonetick::headers PkgConfig::zonetick_lua_${name})
endforeach()
add_suite(lua)
