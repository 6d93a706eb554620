# The module for `require "zonetick"`, for each version of Lua whose headers are found. It is always on.
option(ZONETICK_LUA_MODULES "Build the Lua module for each version that pkg-config finds" ${ZONETICK_TOOLS})
find_package(PkgConfig QUIET)

# The examples, tests and benchmarks go by this too: each name has the target PkgConfig::zonetick_lua_NAME.
set(zonetick_luas)
if(NOT ZONETICK_LUA_MODULES OR NOT TARGET zonetick_static OR NOT PkgConfig_FOUND OR NOT zonetick_system MATCHES "linux|freebsd")
  return()
endif()
foreach(name 5.1 5.3 5.4 jit)
  pkg_search_module(zonetick_lua_${name} QUIET IMPORTED_TARGET lua${name} lua-${name})
  if(zonetick_lua_${name}_FOUND)
    list(APPEND zonetick_luas ${name})
  endif()
endforeach()

foreach(name ${zonetick_luas})
  # LuaJIT loads the modules of Lua 5.1.
  string(REPLACE jit 5.1 version ${name})
  set(target zonetick_lua_${version})
  if(TARGET ${target})
    continue()
  endif()
  add_library(${target} MODULE src/bindings/lua_module.c)
  zonetick_own_code(${target})
  set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME zonetick C_VISIBILITY_PRESET hidden
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lua/${version})
  target_compile_options(${target} PRIVATE -O2 -fno-plt)
  # Lua's functions come from the interpreter. A recording lasts until exit, and not only until the state is closed.
  target_include_directories(${target} SYSTEM PRIVATE ${zonetick_lua_${name}_INCLUDE_DIRS})
  target_link_libraries(${target} PRIVATE zonetick_static)
  target_link_options(${target} PRIVATE LINKER:--exclude-libs,ALL LINKER:-z,nodelete LINKER:--gc-sections)
  if(ZONETICK_INSTALL)
    install(TARGETS ${target} DESTINATION ${CMAKE_INSTALL_LIBDIR}/lua/${version})
  endif()
endforeach()
