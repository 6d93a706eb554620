# A short seeded run of each target, within caps on memory and time; then again each input that once found a fault.
if(NOT ZONETICK_FUZZ)
  return()
endif()

target_compile_options(zonetick_tools PRIVATE -fsanitize=fuzzer-no-link)

foreach(name file wire pool gpu)
  add_test_program(fuzz_${name} fuzz_${name}.c fuzz.c LINK zonetick_tools)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  # A file goes through every query, which takes many times as long.
  add_test(NAME fuzz.${name}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${name} -seed=1 -runs=$<IF:$<STREQUAL:${name},file>,2000,6000>)
  set_tests_properties(fuzz.${name} PROPERTIES ENVIRONMENT "${test_environment}" TIMEOUT 900)
endforeach()
