foreach(name ${zonetick_luas})
  add_bench(lua${name}_shared ${PROJECT_SOURCE_DIR}/bench/lua_zones.c zonetick::shared PkgConfig::zonetick_lua_${name})
endforeach()
