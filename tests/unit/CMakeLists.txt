add_library(unit_support STATIC unit.c script.c synthetic.c model.c)
zonetick_own_code(unit_support)
target_link_libraries(unit_support PUBLIC zonetick_tools PkgConfig::CMOCKA)

add_test_program(player player.c script.c LINK zonetick::static)

foreach(name parts properties damage scans)
  add_test_program(${name} ${name}.c LINK unit_support)
  add_test(NAME unit.${name} COMMAND ${name})
  set_tests_properties(unit.${name} PROPERTIES ENVIRONMENT "${test_environment}" TIMEOUT 900)
endforeach()
