if(NOT sanitizer)
  add_suite(platforms LABELS all RESOURCE_LOCK ports TIMEOUT 900)
  add_suite(packages LABELS all TIMEOUT 900)
endif()
add_suite(finish)

# The suites build these with other compilers. Here they are built for the linter's sake.
add_test_program(portable portable.c plugin.c LINK zonetick::static)
