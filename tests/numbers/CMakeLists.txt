add_test_program(counting ../programs/subject.c scenes_counters.c scenes_meter.c other_file.cpp LINK zonetick::static)
add_library(counting_plugin MODULE other_file.cpp)
zonetick_own_code(counting_plugin)
set_target_properties(counting_plugin PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
target_link_libraries(counting_plugin PRIVATE zonetick::static)
add_test_program(timed ../programs/subject.c scenes_timed.c LINK zonetick::static)

foreach(suite counters meter explain check diff)
  add_suite(${suite})
endforeach()

add_test_program(accounts accounts.c LINK unit_support)
add_test(NAME explain.model COMMAND accounts)

if(NOT sanitizer)
  add_suite(explain_system)
  add_test_program(noise noise.c LINK unit_support)
  add_test(NAME diff.noise COMMAND noise)
endif()
