/* The module that a stock interpreter loads for `require "zonetick"`. It is built once for each version of Lua. */
#include <zonetick/lua.h>

ZTK_API int luaopen_zonetick(lua_State *L);

int luaopen_zonetick(lua_State *L)
{
    return ztk_lua_open(L);
}
