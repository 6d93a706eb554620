enable_language(CXX)
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

string(REGEX MATCH "-fsanitize=([a-z]+)" sanitizer_flag "${CMAKE_C_FLAGS}")
set(sanitizer "${CMAKE_MATCH_1}")
find_program(ZONETICK_CLANG NAMES clang-19 clang)
find_program(ZONETICK_CLANG_TIDY NAMES clang-tidy-19 clang-tidy)

set(test_environment
  SOURCE=${PROJECT_SOURCE_DIR} BUILD=${PROJECT_BINARY_DIR} SANITIZER=${sanitizer}
  CLANG=${ZONETICK_CLANG} CLANG_TIDY=${ZONETICK_CLANG_TIDY}
  "TSAN_OPTIONS=halt_on_error=1 die_after_fork=0 atexit_sleep_ms=0")

# ---- Programs for the tests to record ----

function(add_test_program name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" LINK)
  add_executable(${name} ${given_UNPARSED_ARGUMENTS})
  zonetick_own_code(${name})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  target_link_libraries(${name} PRIVATE ${given_LINK} Threads::Threads ${CMAKE_DL_LIBS})
endfunction()

file(GLOB scenes CONFIGURE_DEPENDS programs/scenes_*.c)
add_library(scenes OBJECT programs/subject.c ${scenes})
zonetick_own_code(scenes)
target_link_libraries(scenes PRIVATE zonetick::static)
add_test_program(subject $<TARGET_OBJECTS:scenes> LINK zonetick::static)
add_test_program(subject_shared $<TARGET_OBJECTS:scenes> LINK zonetick::shared)
add_test_program(subject_off programs/subject.c programs/scenes_markup.c LINK zonetick::headers)
add_test_program(constructors programs/constructors.cpp LINK zonetick::static)
add_test_program(together programs/together.cpp LINK zonetick::static)
target_compile_features(together PRIVATE cxx_std_20)
add_test_program(stepping_clock programs/stepping_clock.c LINK zonetick::static)
add_test_program(locked programs/locked.c LINK zonetick::static)
add_test_program(fake_program programs/fake_program.c)
add_test_program(host_off programs/host.c LINK zonetick::headers)
if(NOT sanitizer)
  add_test_program(own_malloc programs/own_malloc.c LINK zonetick::static)
endif()

foreach(client static shared)
  add_test_program(host_${client} programs/host.c LINK zonetick::${client})
  foreach(letter a b)
    set(plugin plugin_${letter}_${client})
    add_library(${plugin} MODULE programs/plugin.cpp)
    zonetick_own_code(${plugin})
    target_compile_definitions(${plugin} PRIVATE "PLUGIN_NAME=\"plugin ${letter}\"")
    target_link_libraries(${plugin} PRIVATE zonetick::${client})
  endforeach()
endforeach()

# ---- Tests of the real binaries: each test_ function of a suite in cli/ is one ----

function(add_suite suite)
  set(suites ${PROJECT_SOURCE_DIR}/tests/cli)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${suites}/${suite}.sh)
  file(STRINGS ${suites}/${suite}.sh definitions REGEX "^test_[a-z0-9_]+\\(")
  string(REGEX MATCHALL "test_[a-z0-9_]+" functions "${definitions}")
  foreach(function ${functions})
    string(SUBSTRING ${function} 5 -1 name)
    add_test(NAME ${suite}.${name} COMMAND ${suites}/run.sh ${suite} ${name})
    set_tests_properties(${suite}.${name} PROPERTIES
      ENVIRONMENT "${test_environment}" SKIP_RETURN_CODE 77 TIMEOUT 300 ${ARGN})
  endforeach()
endfunction()

foreach(suite harness markup reports recording faults mistakes flight outputs descendants files together harmless)
  add_suite(${suite})
endforeach()
# One at a time, so that no two pick the same port.
add_suite(capture RESOURCE_LOCK ports)
add_suite(forks RESOURCE_LOCK ports)
add_suite(scale RESOURCE_LOCK ports)
add_suite(growth)
# Not every machine lets a user make namespaces.
add_suite(namespaces LABELS all)
if(NOT sanitizer)
  add_suite(building)
  add_suite(places)
  add_suite(linkers LABELS all)
endif()

zonetick_add_folders(consumer)
