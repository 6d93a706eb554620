# The suites compile these themselves, through `zonetick cc`. Here they only get the warnings and the linter.
add_library(function_programs OBJECT EXCLUDE_FROM_ALL calls.c classes.cpp library.c)
zonetick_own_code(function_programs)
target_link_libraries(function_programs PRIVATE zonetick::enabled)
target_compile_features(function_programs PRIVATE cxx_std_14)

add_test_program(chosen chosen.c LINK zonetick::static)
target_include_directories(chosen PRIVATE ${PROJECT_SOURCE_DIR}/src)
add_suite(choosing)

if(NOT sanitizer)
  add_suite(functions)
endif()
