add_test_program(family family.c LINK zonetick::static)
add_test_program(stacked_for_pdb stacked.c LINK zonetick::static)
if(sanitizer)
  return()
endif()

# The recorder of macOS and FreeBSD needs only POSIX, so it runs here too. Its files come first, and so stand for Linux's.
set(session ${PROJECT_SOURCE_DIR}/src/record/session)
set(platform ${PROJECT_SOURCE_DIR}/src/platform)
add_test_program(zonetick_posix $<TARGET_OBJECTS:zonetick_cli> ${session}/host_portable.c ${session}/launch_posix.c
  ${session}/listener_posix.c ${session}/process_handle_posix.c LINK $<TARGET_PROPERTY:zonetick_cli,LINK_LIBRARIES>)
add_test_program(family_posix family.c ${platform}/portable_recorder.c ${platform}/posix_recorder.c LINK zonetick::static)
target_include_directories(family_posix PRIVATE ${PROJECT_SOURCE_DIR}/src)
foreach(program zonetick_posix family_posix)
  target_link_options(${program} PRIVATE LINKER:--allow-multiple-definition)
endforeach()
add_suite(posix_recorder)

add_suite(command_elsewhere LABELS all TIMEOUT 1200)

add_test(NAME windows_command.is_built COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/prepare-windows)
set_tests_properties(windows_command.is_built PROPERTIES
  ENVIRONMENT "${test_environment}" LABELS all TIMEOUT 2400 FIXTURES_SETUP windows_command)
add_suite(windows_command LABELS all FIXTURES_REQUIRED windows_command RESOURCE_LOCK windows_command TIMEOUT 900)
