/* The table `tracy` for Lua scripts, over <zonetick/lua.h>. Include it after Lua's own headers. */
#ifndef ZTK_TRACY_LUA_HPP
#define ZTK_TRACY_LUA_HPP

#include "Tracy.hpp"

/* NOLINTBEGIN */

#ifdef TRACY_ENABLE

#include "../detail/adapter.hpp"

#include "../../zonetick/lua.h"

#include <stdio.h>

namespace tracy
{
namespace detail
{

static inline int lua_begin(lua_State *L)
{
    lua_settop(L, 0);
    return ztk_i_lua_zone_begin(L);
}

/* A script's callers have no addresses, so they become the zone's text. */
static inline int lua_note_callers(lua_State *L, lua_Integer depth)
{
    char text[ZTK_TEXT_LIMIT];
    size_t size = 0;
    lua_Debug frame;
    for (int level = 1; level <= depth && ztk_i_tracy_on() && lua_getstack(L, level, &frame); level++) {
        lua_getinfo(L, "Sl", &frame);
        if (sizeof text - size < sizeof frame.short_src + 32)
            break;
        if (frame.currentline > 0)
            size += static_cast<size_t>(snprintf(text + size, sizeof text - size, "%s%s:%d", size ? " <- " : "",
                                                 frame.short_src, frame.currentline));
    }
    lua_settop(L, 0);
    lua_pushlstring(L, text, size);
    return ztk_i_lua_zone_text(L);
}

static inline int lua_begin_with_callers(lua_State *L)
{
    const lua_Integer depth = luaL_optinteger(L, 1, TRACY_CALLSTACK);
    return lua_begin(L), lua_note_callers(L, depth);
}

static inline int lua_begin_named_with_callers(lua_State *L)
{
    const lua_Integer depth = luaL_optinteger(L, 2, TRACY_CALLSTACK);
    return ztk_i_lua_zone_begin(L), lua_note_callers(L, depth);
}

static inline int lua_rename(lua_State *L)
{
    size_t size = 0;
    const char *name = luaL_checklstring(L, 1, &size);
    ztk_i_lua_state *state = ztk_i_lua_own_state(L);
    if (!ZTK_I_LUA_ACTIVE(state))
        return 0;
    ztk_i_lua_unwind(L, state);
    ztk_i_lua_visit visit = ztk_i_lua_arrive(L, state, 0, ZTK_I_LUA_C_STACK(size));
    if (visit.stack)
        ___tracy_emit_zone_name(ztk_i_tracy_context(visit.stack->zones[visit.stack->count - 1].handle), name, size);
    ztk_i_lua_depart(&visit);
    return 0;
}

static inline int lua_enter_section(lua_State *L)
{
    lua_pushinteger(L, static_cast<lua_Integer>(ztk_tracy_section_enter("%s", luaL_checkstring(L, 1))));
    return 1;
}

static inline int lua_leave_section(lua_State *L)
{
    ztk_tracy_section_leave(static_cast<uint32_t>(luaL_checkinteger(L, 1)));
    return 0;
}

#if LUA_VERSION_NUM == 501
/* Here a frame is not in its place until its function's first instruction, for which zonetick's hook asks by setting
 * itself. The program's is put back straight after. That would start its count of instructions afresh, so where it has
 * one, the frame is taken as it is; then tail calls, and LuaJIT's functions with varargs, may be flagged. */
static inline void lua_on_call(lua_State *L, ztk_i_lua_state *state, lua_Debug *event)
{
    static thread_local lua_Hook own;
    static thread_local int own_mask;
    own = lua_gethook(L);
    own_mask = lua_gethookmask(L);
    if (own_mask & LUA_MASKCOUNT) {
        const int top = lua_gettop(L);
        ztk_i_lua_on_call(L, state, event, 0);
        lua_settop(L, top);
        return;
    }
    ztk_i_lua_on_hook(L, event);
    const lua_Hook at_first_instruction = [](lua_State *running, lua_Debug *next) {
        if (next->event == LUA_HOOKCOUNT)
            ztk_i_lua_on_hook(running, next);
        lua_sethook(running, own, own_mask, 0);
        if (next->event != LUA_HOOKCOUNT)
            own(running, next);
    };
    if (lua_gethook(L) != own)
        lua_sethook(L, at_first_instruction, own_mask | LUA_MASKCOUNT, 1);
}
#endif

/* Outside a manual lifetime it does nothing. */
template <lua_CFunction function>
static int lua_while_started(lua_State *L)
{
    return IsProfilerStarted() ? function(L) : 0;
}

} // namespace detail

/* Sets the global `tracy`. Open the standard libraries first, so that coroutines can be followed. */
static inline void LuaRegister(lua_State *L)
{
    const luaL_Reg functions[] = {
        {"ZoneBegin", detail::lua_while_started<detail::lua_begin>},
        {"ZoneBeginN", detail::lua_while_started<ztk_i_lua_zone_begin>},
        {"ZoneBeginS", detail::lua_while_started<detail::lua_begin_with_callers>},
        {"ZoneBeginNS", detail::lua_while_started<detail::lua_begin_named_with_callers>},
        {"ZoneEnd", detail::lua_while_started<ztk_i_lua_zone_end>},
        {"ZoneText", detail::lua_while_started<ztk_i_lua_zone_text>},
        {"ZoneName", detail::lua_while_started<detail::lua_rename>},
        {"Message", detail::lua_while_started<ztk_i_lua_message>},
        {"SectionEnter", detail::lua_enter_section},
        {"SectionLeave", detail::lua_leave_section},
    };
    /* They call the functions of zonetick's table in place, and so need the upvalues of those. */
    ztk_lua_open(L);
    lua_getfield(L, -1, "zone_begin");
    const int model = lua_gettop(L);
    lua_newtable(L);
    for (const luaL_Reg &each : functions) {
        int upvalues = 0;
        while (lua_getupvalue(L, model, upvalues + 1))
            upvalues++;
        lua_pushcclosure(L, each.func, upvalues);
        lua_setfield(L, -2, each.name);
    }
    lua_setglobal(L, "tracy");
    lua_pop(L, 2);
}

static inline void LuaRemove(char *) {}

/* A hook for LUA_MASKCALL | LUA_MASKRET, or a function for the program's own hook to call. */
static inline void LuaHook(lua_State *L, lua_Debug *event)
{
    if (!ztk_i_tracy_on() || event->event == LUA_HOOKLINE || event->event == LUA_HOOKCOUNT)
        return;
    const int top = lua_gettop(L);
    ztk_i_lua_state *state = ztk_i_lua_push_state(L);
    lua_settop(L, top);
    if (state->closed)
        return;
    state->hooked = 1;
#if LUA_VERSION_NUM == 501
    if (event->event == LUA_HOOKCALL) {
        detail::lua_on_call(L, state, event);
        return;
    }
#endif
    ztk_i_lua_on_hook(L, event);
}

} // namespace tracy

#else

#include "../../zonetick/detail/lua_strip.h"

namespace tracy
{

static inline void LuaRegister(lua_State *L)
{
    static const char *const silent[] = {"ZoneBegin", "ZoneBeginN", "ZoneBeginS", "ZoneBeginNS", "ZoneEnd",
                                         "ZoneText",  "ZoneName",   "Message",    "SectionLeave"};
    const lua_CFunction nothing = [](lua_State *) { return 0; };
    const lua_CFunction no_section = [](lua_State *state) { return lua_pushinteger(state, 0), 1; };
    lua_newtable(L);
    for (const char *name : silent) {
        lua_pushcfunction(L, nothing);
        lua_setfield(L, -2, name);
    }
    lua_pushcfunction(L, no_section);
    lua_setfield(L, -2, "SectionEnter");
    lua_setglobal(L, "tracy");
}

/* Blanks the table's calls out of a script's source, and keeps its lines. */
static inline void LuaRemove(char *script)
{
    ztk_i_lua_strip(script, "tracy",
                    " ZoneBegin ZoneBeginN ZoneBeginS ZoneBeginNS ZoneEnd ZoneText ZoneName Message SectionLeave ");
}

static inline void LuaHook(lua_State *, lua_Debug *) {}

} // namespace tracy

#endif

/* NOLINTEND */

#endif
