# Sets zonetick_system to its name in the lists of sources, and why_no_client if the client cannot be built.
string(TOLOWER ${CMAKE_SYSTEM_NAME} zonetick_system)
string(REPLACE darwin macos zonetick_system ${zonetick_system})

set(why_no_client "")
if(NOT zonetick_system MATCHES "^(linux|macos|freebsd|windows)$")
  set(why_no_client "it has not been ported to ${CMAKE_SYSTEM_NAME}")
elseif(MSVC OR NOT CMAKE_C_COMPILER_ID MATCHES "GNU|Clang|IntelLLVM")
  set(why_no_client "it is built with gcc or clang. Install such a build, and use find_package(zonetick)")
endif()
