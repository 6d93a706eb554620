if(NOT sanitizer)
  add_suite(portable_c)
  add_suite(msvc LABELS all RESOURCE_LOCK ports TIMEOUT 900)
endif()
