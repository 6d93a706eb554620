# zonetick_add_gate(NAME RULES FILE [BASELINE FILE...] [RUNS COUNT] [OPTIONS OPTION...] COMMAND PROGRAM [ARGUMENT...])
#
# Adds a CTest test that runs the program under `zonetick check`. With a baseline of traces or summaries, it records the
# program five times, or RUNS, and gives those to `zonetick diff`. The program may be a target.

# The test with a baseline runs this file as a script.
if(CMAKE_SCRIPT_MODE_FILE STREQUAL CMAKE_CURRENT_LIST_FILE)
  file(REMOVE_RECURSE ${FOLDER})
  file(MAKE_DIRECTORY ${FOLDER})
  foreach(run RANGE 1 ${RUNS})
    list(APPEND traces ${FOLDER}/${run}.ztk)
    execute_process(COMMAND ${ZONETICK} record -o ${FOLDER}/${run}.ztk -- ${PROGRAM} COMMAND_ERROR_IS_FATAL ANY)
  endforeach()
  execute_process(COMMAND ${ZONETICK} diff ${BASELINE} --vs ${traces} ${OPTIONS} COMMAND_ERROR_IS_FATAL ANY)
  return()
endif()

function(zonetick_add_gate name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "RULES;RUNS" "BASELINE;OPTIONS;COMMAND")
  if(given_UNPARSED_ARGUMENTS OR given_KEYWORDS_MISSING_VALUES OR NOT DEFINED given_RULES OR NOT DEFINED given_COMMAND)
    message(FATAL_ERROR "zonetick_add_gate takes a name, RULES and COMMAND, and perhaps BASELINE, RUNS and OPTIONS, each "
      "with a value")
  endif()
  if(";${given_COMMAND};" MATCHES ";;")
    message(FATAL_ERROR "zonetick_add_gate cannot pass an empty argument to the program")
  endif()
  set(here ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  if(TARGET zonetick_cli)
    set(zonetick $<TARGET_FILE:zonetick_cli>)
  else()
    find_program(ZONETICK_FOUND_COMMAND zonetick HINTS ${here}/../../../bin ${here}/../../../../bin
      NO_CMAKE_FIND_ROOT_PATH REQUIRED)
    set(zonetick ${ZONETICK_FOUND_COMMAND})
  endif()
  list(POP_FRONT given_COMMAND program)
  if(TARGET ${program})
    set(program $<TARGET_FILE:${program}>)
  endif()
  list(PREPEND given_COMMAND ${program})
  get_filename_component(rules ${given_RULES} ABSOLUTE)
  list(PREPEND given_OPTIONS --rules ${rules})

  if(DEFINED given_BASELINE)
    set(baseline "")
    foreach(file IN LISTS given_BASELINE)
      get_filename_component(file ${file} ABSOLUTE)
      list(APPEND baseline ${file})
    endforeach()
    if(NOT DEFINED given_RUNS)
      set(given_RUNS 5)
    endif()
    add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -DZONETICK=${zonetick} -DFOLDER=${CMAKE_CURRENT_BINARY_DIR}/${name}.traces
      -DRUNS=${given_RUNS} "-DBASELINE=${baseline}" "-DOPTIONS=${given_OPTIONS}" "-DPROGRAM=${given_COMMAND}"
      -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE})
  else()
    add_test(NAME ${name} COMMAND ${zonetick} check ${given_OPTIONS} -- ${given_COMMAND})
  endif()
  # Other tests beside it would be noise.
  set_tests_properties(${name} PROPERTIES RUN_SERIAL ON)
endfunction()
