# A patched hook runs where a function's vector registers are in use.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  set_property(SOURCE src/preload/functions/hooks.c APPEND PROPERTY COMPILE_OPTIONS -mno-sse -mno-mmx)
endif()
