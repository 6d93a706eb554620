/* The hook that makes a zone of every call of a Lua function. A tail call ends one zone and begins the next. */
#ifndef ZTK_DETAIL_LUA_HOOK_H
#define ZTK_DETAIL_LUA_HOOK_H

/* NOLINTBEGIN */

/* Files that are compiled apart share one state, so the key changes with its layout. */
#define ZTK_I_LUA_KEY "zonetick.1"
#define ZTK_I_LUA_MASK (LUA_MASKCALL | LUA_MASKRET)

/* NULL if the table was never opened. */
ZTK_I_FUNCTION ztk_i_lua_state *ztk_i_lua_find_state(lua_State *L)
{
    if (!lua_checkstack(L, 1))
        return ZTK_I_NULL;
    lua_getfield(L, LUA_REGISTRYINDEX, ZTK_I_LUA_KEY);
    ztk_i_lua_state *state = ZTK_I_CAST(ztk_i_lua_state *, lua_touserdata(L, -1));
    lua_pop(L, 1);
    return state;
}

/* The index of the innermost call that is still open, from 1; or 0. */
ZTK_I_FUNCTION size_t ztk_i_lua_last_call(const ztk_i_lua_stack *stack)
{
    size_t index = stack->count;
    while (index > 0 &&
           (stack->zones[index - 1].kind != ZTK_I_LUA_CALL || stack->zones[index - 1].fate != ZTK_I_LUA_OPEN))
        index--;
    return index;
}

ZTK_I_FUNCTION void ztk_i_lua_on_return(lua_State *L, ztk_i_lua_state *state, lua_Debug *info)
{
    lua_getinfo(L, "f", info);
    ztk_i_lua_frame frame = {ztk_i_lua_frame_id(info), ztk_i_lua_take_function(L)};
    ztk_i_lua_visit visit = ztk_i_lua_arrive(L, state, 0, ZTK_I_LUA_C_STACK(frame));
    if (!visit.stack)
        return;
    ztk_i_lua_tidy(&visit, frame);
    size_t call = ztk_i_lua_last_call(visit.stack);
    if (call > 0 && ztk_i_lua_same_frame(visit.stack->zones[call - 1].frame, frame))
        ztk_i_lua_end(&visit, call - 1);
    ztk_i_lua_depart(&visit);
}

/* Whether the frame has taken over that of the innermost call. LuaJIT does not say, and may move the frame; but no
 * function has two calls going at once. */
ZTK_I_FUNCTION int ztk_i_lua_end_tail_caller(const ztk_i_lua_visit *visit, ztk_i_lua_frame frame, uintptr_t caller,
                                             int tail)
{
    size_t call = ztk_i_lua_last_call(visit->stack);
    ztk_i_lua_zone *zone = call > 0 ? &visit->stack->zones[call - 1] : ZTK_I_NULL;
    if (!zone || !(visit->state->places.luajit ? zone->caller == caller : tail && zone->frame.id == frame.id))
        return 0;
    zone->fate = ZTK_I_LUA_DUE;
    ztk_i_lua_condemn_from(visit->stack, call);
    return 1;
}

/* Whatever had the frame before is over, even if it was the same function. */
ZTK_I_FUNCTION void ztk_i_lua_vacate(const ztk_i_lua_visit *visit, uintptr_t frame_id)
{
    ztk_i_lua_stack *stack = visit->stack;
    ztk_i_lua_frame none = {0, ZTK_I_NULL};
    ztk_i_lua_tidy(visit, none);
    size_t index = stack->count;
    while (index > 0 && stack->zones[index - 1].frame.id == frame_id &&
           stack->zones[index - 1].kind != ZTK_I_LUA_TO_BE_CLOSED)
        index--;
    if (index < stack->count) {
        ztk_i_lua_condemn_from(stack, index);
        ztk_i_lua_tidy(visit, none);
    }
}

/* It leaves values pushed. */
ZTK_I_FUNCTION ztk_i_lua_place *ztk_i_lua_place_of_function(lua_State *L, ztk_i_lua_state *state, lua_Debug *info,
                                                            const void *function, int tail)
{
    lua_rawgeti(L, LUA_REGISTRYINDEX, state->closures);
    int closures = lua_gettop(L);
    ztk_i_lua_place *place = ztk_i_lua_recall(L, &state->places, closures, function, 0);
    if (!place) {
        lua_getinfo(L, "S", info);
        place = ztk_i_lua_place_at(L, &state->places, info, info->linedefined, ZTK_I_NULL, tail);
        ztk_i_lua_remember(L, &state->places, closures, info, 0, place);
    }
    return place;
}

ZTK_I_FUNCTION void ztk_i_lua_on_call(lua_State *L, ztk_i_lua_state *state, lua_Debug *info, int tail)
{
    lua_Debug below;
    lua_getinfo(L, "f", info);
    ztk_i_lua_frame frame = {ztk_i_lua_frame_id(info), ztk_i_lua_take_function(L)};
    if (!frame.function && !state->places.luajit)
        return;
    int has_caller = lua_getstack(L, 1, &below);
    uintptr_t caller = has_caller ? ztk_i_lua_frame_id(&below) : 0;
#if LUA_VERSION_NUM == 501
    tail = has_caller && caller == 0; /* a frame that stands for those that were lost */
#elif LUA_VERSION_NUM < 504
    frame.id = tail ? caller : frame.id; /* it is yet to be moved there */
#endif
    ztk_i_lua_visit visit = ztk_i_lua_arrive(L, state, 0, ZTK_I_LUA_C_STACK(frame));
    if (visit.stack) {
        tail |= ztk_i_lua_end_tail_caller(&visit, frame, caller, tail);
        ztk_i_lua_vacate(&visit, frame.id);
        ztk_i_lua_depart(&visit);
    }
    if (!frame.function)
        return;
    ztk_i_lua_place *place = ztk_i_lua_place_of_function(L, state, info, frame.function, tail);
    visit = ztk_i_lua_arrive(L, state, 1, ZTK_I_LUA_C_STACK(frame));
    size_t index = ztk_i_lua_begin(&visit, place, frame, ZTK_I_LUA_CALL, ZTK_I_NULL, 0);
    if (index > 0) {
        visit.stack->zones[index - 1].caller = caller;
        visit.stack->zones[index - 1].level = 1;
    }
    ztk_i_lua_depart(&visit);
}

ZTK_I_FUNCTION void ztk_i_lua_on_hook(lua_State *L, lua_Debug *info);

ZTK_I_FUNCTION void ztk_i_lua_on_event(lua_State *L, lua_Debug *info)
{
    ztk_i_lua_state *state = ztk_i_lua_find_state(L);
    int hooked = state && state->hooked && !state->closed;
    if (!hooked || info->event == LUA_HOOKCOUNT)
        lua_sethook(L, ztk_i_lua_on_hook, hooked ? ZTK_I_LUA_MASK : 0, 0);
    if (!hooked || !ZTK_I_LUA_ACTIVE(state))
        return;
    if (info->event == LUA_HOOKRET) {
        ztk_i_lua_on_return(L, state, info);
        return;
    }
#if LUA_VERSION_NUM == 501
    /* The frame is not in its place until the function's first instruction, so the hook is asked for again there. */
    if (info->event == LUA_HOOKCALL && lua_getinfo(L, "f", info) && ztk_i_lua_take_function(L))
        lua_sethook(L, ztk_i_lua_on_hook, ZTK_I_LUA_MASK | LUA_MASKCOUNT, 1);
    else if (info->event != LUA_HOOKTAILRET)
        ztk_i_lua_on_call(L, state, info, 0);
#else
    ztk_i_lua_on_call(L, state, info, info->event == LUA_HOOKTAILCALL);
#endif
}

ZTK_I_FUNCTION void ztk_i_lua_on_hook(lua_State *L, lua_Debug *info)
{
    int top = lua_gettop(L);
    ztk_i_lua_on_event(L, info);
    lua_settop(L, top);
}

/* Pushes a library's table, or nil. Returns whether it is there. */
ZTK_I_FUNCTION int ztk_i_lua_push_library(lua_State *L, const char *name)
{
    lua_getfield(L, LUA_REGISTRYINDEX, "_LOADED");
    if (lua_istable(L, -1)) {
        lua_getfield(L, -1, name);
        lua_remove(L, -2);
    }
    return lua_istable(L, -1);
}

/* Returns the function's first result. */
ZTK_I_FUNCTION int ztk_i_lua_call_jit(lua_State *L, const char *function)
{
    int top = lua_gettop(L);
    int result = 0;
    if (ztk_i_lua_push_library(L, "jit")) {
        lua_getfield(L, -1, function);
        result = lua_pcall(L, 0, 1, 0) == 0 && lua_toboolean(L, -1);
    }
    lua_settop(L, top);
    return result;
}

ZTK_I_FUNCTION void ztk_i_lua_set_hook(lua_State *L, ztk_i_lua_state *state, int on)
{
    if (on == state->hooked || state->closed)
        return;
    /* Compiled code calls no hooks. */
    if (on && (state->jit_was_on = ztk_i_lua_call_jit(L, "status")) != 0) {
        ztk_i_lua_call_jit(L, "off");
        ztk_i_lua_call_jit(L, "flush");
    }
    state->hooked = on;
    lua_sethook(L, ztk_i_lua_on_hook, on ? ZTK_I_LUA_MASK : 0, 0);
    if (state->places.main)
        lua_sethook(state->places.main, ztk_i_lua_on_hook, on ? ZTK_I_LUA_MASK : 0, 0);
    if (!on && state->jit_was_on)
        ztk_i_lua_call_jit(L, "on");
}

/* NOLINTEND */

#endif
