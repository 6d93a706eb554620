add_test_program(service service.c LINK zonetick::static)
add_test_program(service_shared service.c LINK zonetick::shared)
add_test_program(service_off service.c LINK zonetick::headers)
# A race detector cannot see the order in which another process writes to this one's memory.
if(NOT sanitizer STREQUAL thread)
  add_suite(attach)
endif()
