add_test_program(arcade arcade.c LINK zonetick::static)
foreach(suite import export sql values)
  add_suite(${suite})
endforeach()

add_test_program(conversions conversions.c LINK unit_support)
target_include_directories(conversions PRIVATE ../unit)
add_test(NAME unit.conversions COMMAND conversions)
set_tests_properties(unit.conversions PROPERTIES ENVIRONMENT "${test_environment}" TIMEOUT 900)

if(NOT sanitizer)
  # One at a time, since they share the packages that the first installs.
  add_suite(readers LABELS all RESOURCE_LOCK readers TIMEOUT 900)
endif()

if(ZONETICK_FUZZ)
  add_test_program(fuzz_import ../fuzz/fuzz_import.c ../fuzz/fuzz.c LINK zonetick_tools)
  target_link_options(fuzz_import PRIVATE -fsanitize=fuzzer)
  add_test(NAME fuzz.import COMMAND ${PROJECT_SOURCE_DIR}/tests/fuzz/run import -seed=1 -runs=1500)
  set_tests_properties(fuzz.import PROPERTIES ENVIRONMENT "${test_environment}" TIMEOUT 900)
endif()
