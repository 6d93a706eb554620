/* Zones in Lua 5.1, 5.3, 5.4 and LuaJIT. All of it is compiled into the program, against the Lua that the program uses.
 * Where that is built as C++, include its headers first.
 *
 *   zonetick.zone_begin([name])   zonetick.zone_text(text)   zonetick.plot(name, value)   zonetick.hook(on)
 *   zonetick.zone_end()           zonetick.message(text)     zonetick.frame([name])
 *   local zone <close> = zonetick.zone([name])               -- in Lua 5.4
 *
 * With the switch off the same functions exist, and do nothing. */
#ifndef ZTK_LUA_H
#define ZTK_LUA_H

#include "../zonetick.h" /* IWYU pragma: export */
#include "detail/inline.h"

/* NOLINTBEGIN: this header is both C and C++. */

#ifndef lauxlib_h
#ifdef __cplusplus
extern "C" {
#endif
#include <lauxlib.h>
#include <lua.h>
#ifdef __cplusplus
}
#endif
#endif

#if ZTK_I_WORKS
#include "detail/script.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* clang-format off */
#include "detail/lua_sites.h"
#include "detail/lua_zones.h"
#include "detail/lua_hook.h"
#include "detail/lua_coroutines.h"
#include "detail/lua_table.h"
/* clang-format on */

#define ZTK_I_LUA_WHEN_ON(function) function
#else
#define ZTK_I_LUA_WHEN_ON(function) ztk_i_lua_nothing

ZTK_I_FUNCTION int ztk_i_lua_nothing(lua_State *L)
{
    (void)L;
    return 0;
}
#endif

#if !ZTK_ENABLED
#include "detail/lua_strip.h"
#endif

/* Pushes a new table of the functions. It is a lua_CFunction, fit for package.preload.
 *
 * With the switch on, the first call also replaces coroutine.resume and coroutine.wrap with ones that do the same, but
 * tell when a coroutine runs. So open the standard libraries first. */
ZTK_I_FUNCTION int ztk_lua_open(lua_State *L)
{
    const luaL_Reg functions[] = {
        {"zone_begin", ZTK_I_LUA_WHEN_ON(ztk_i_lua_zone_begin)},
        {"zone_end", ZTK_I_LUA_WHEN_ON(ztk_i_lua_zone_end)},
        {"zone_text", ZTK_I_LUA_WHEN_ON(ztk_i_lua_zone_text)},
        {"message", ZTK_I_LUA_WHEN_ON(ztk_i_lua_message)},
        {"plot", ZTK_I_LUA_WHEN_ON(ztk_i_lua_plot)},
        {"frame", ZTK_I_LUA_WHEN_ON(ztk_i_lua_end_frame)},
        {"hook", ZTK_I_LUA_WHEN_ON(ztk_i_lua_hook)},
#if LUA_VERSION_NUM >= 504
        {"zone", ZTK_I_LUA_WHEN_ON(ztk_i_lua_zone_to_close)},
#endif
    };
#if ZTK_I_WORKS
    lua_rawgeti(L, LUA_REGISTRYINDEX, ztk_i_lua_push_state(L)->closures);
#else
    lua_pushnil(L);
    lua_pushnil(L);
#endif
    lua_newtable(L);
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        lua_pushvalue(L, -3);
        lua_pushvalue(L, -3);
        lua_pushcclosure(L, functions[i].func, 2);
        lua_setfield(L, -2, functions[i].name);
    }
    lua_replace(L, -3);
    lua_pop(L, 1);
    return 1;
}

/* Makes the table the global `zonetick`, and what `require "zonetick"` gives. */
ZTK_I_FUNCTION void ztk_lua_register(lua_State *L)
{
    ztk_lua_open(L);
    lua_getfield(L, LUA_REGISTRYINDEX, "_LOADED");
    if (lua_istable(L, -1)) {
        lua_pushvalue(L, -2);
        lua_setfield(L, -2, "zonetick");
    }
    lua_pop(L, 1);
    lua_setglobal(L, "zonetick");
}

/* While it is on, every call of a Lua function is a zone. It takes the place of any other hook, and turns LuaJIT's
 * compiler off. */
ZTK_I_FUNCTION void ztk_lua_hook(lua_State *L, int on)
{
#if ZTK_I_WORKS
    ztk_i_lua_state *state = ztk_i_lua_push_state(L);
    lua_pop(L, 1);
    ztk_i_lua_set_hook(L, state, on != 0);
    ztk_i_lua_unwind(L, state);
#else
    (void)L, (void)on;
#endif
}

/* After a lua_pcall that failed, flags the zones that the error left open. Otherwise that waits until a zone around
 * them ends, or the next one in Lua begins. */
ZTK_I_FUNCTION void ztk_lua_unwind(lua_State *L)
{
#if ZTK_I_WORKS
    ztk_i_lua_unwind(L, ztk_i_lua_find_state(L));
#else
    (void)L;
#endif
}

/* Lua 5.4's lua_resume, for every version. It tells when the coroutine runs, as coroutine.resume does. */
ZTK_I_FUNCTION int ztk_lua_resume(lua_State *coroutine, lua_State *from, int arguments, int *results)
{
#if ZTK_I_WORKS
    ztk_i_lua_state *state = ztk_i_lua_find_state(coroutine);
    ztk_i_lua_watch outer = {ZTK_I_NULL, ZTK_I_NULL};
    if (state)
        outer = ztk_i_lua_before_resume(state, coroutine);
#endif
#if LUA_VERSION_NUM >= 504
    int status = lua_resume(coroutine, from, arguments, results);
#else
#if LUA_VERSION_NUM == 501
    int status = ((void)from, lua_resume(coroutine, arguments));
#else
    int status = lua_resume(coroutine, from, arguments);
#endif
    *results = lua_gettop(coroutine);
#endif
#if ZTK_I_WORKS
    if (state)
        ztk_i_lua_after_resume(state, outer);
#endif
    return status;
}

/* With the switch off, blanks the table's calls out of a script's source, which ends in a NUL, and keeps its lines. A
 * call stays if its value is used, or if its arguments call anything but the standard library's pure functions. */
ZTK_I_FUNCTION void ztk_lua_strip(char *script)
{
#if ZTK_ENABLED
    (void)script;
#else
    ztk_i_lua_strip(script, "zonetick", " zone_begin zone_end zone_text message plot frame hook ");
#endif
}

/* NOLINTEND */

#endif
