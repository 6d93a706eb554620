function(add_tracy_program name source kind)
  add_test_program(${name} ${source} LINK zonetick::tracy_${kind})
  target_compile_definitions(${name} PRIVATE TRACY_ENABLE ${ARGN})
  set_target_properties(${name} PROPERTIES CXX_STANDARD 17)
endfunction()

add_tracy_program(tracy_cpp marks.cpp static)
add_tracy_program(tracy_by_name by_name.cpp static)
add_tracy_program(tracy_c marks.c shared)
add_tracy_program(tracy_binding binding.c shared)
add_tracy_program(tracy_no_exit lifetime.cpp static TRACY_NO_EXIT)
add_tracy_program(tracy_on_demand lifetime.cpp shared TRACY_ON_DEMAND)
add_tracy_program(tracy_manual lifetime.cpp shared TRACY_MANUAL_LIFETIME)

add_suite(tracy)
add_suite(tracy_capture RESOURCE_LOCK ports)
if(NOT sanitizer)
  add_suite(tracy_building LABELS all)
  # Its tests build their own programs.
  add_suite(tracy_drivers LABELS all)
endif()

# Never built. It tells the linter where Lua's headers are.
if(zonetick_luas)
  list(GET zonetick_luas 0 lua)
  add_tracy_program(tracy_lua lua.cpp static)
  target_link_libraries(tracy_lua PRIVATE PkgConfig::zonetick_lua_${lua})
  set_target_properties(tracy_lua PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
