# Sets zonetick_system to its name in the lists of sources, and why_no_client if the client cannot be built.
string(TOLOWER ${CMAKE_SYSTEM_NAME} zonetick_system)
string(REPLACE darwin macos zonetick_system ${zonetick_system})
string(REPLACE android linux zonetick_system ${zonetick_system})

set(why_no_client "")
if(NOT zonetick_system MATCHES "^(linux|macos|freebsd|windows)$")
  set(why_no_client "it has not been ported to ${CMAKE_SYSTEM_NAME}")
elseif(NOT CMAKE_C_COMPILER_ID MATCHES "GNU|Clang|IntelLLVM|MSVC")
  set(why_no_client "it is built with gcc, clang or MSVC. Install such a build, and use find_package(zonetick)")
elseif(CMAKE_C_COMPILER_ID STREQUAL MSVC AND MSVC_VERSION LESS 1935)
  set(why_no_client "it needs C11's atomics, which MSVC has from Visual Studio 2022 17.5. Use that, or clang-cl")
endif()

# With MSVC's ABI, a static library and a DLL's import library both end in .lib.
set(zonetick_static_suffix "")
if(CMAKE_IMPORT_LIBRARY_SUFFIX STREQUAL CMAKE_STATIC_LIBRARY_SUFFIX)
  set(zonetick_static_suffix -static)
endif()
