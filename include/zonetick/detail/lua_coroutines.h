/* Watching coroutines being resumed, which is the only way to learn when they stop running. */
#ifndef ZTK_DETAIL_LUA_COROUTINES_H
#define ZTK_DETAIL_LUA_COROUTINES_H

/* NOLINTBEGIN */

ZTK_I_INLINE ztk_i_lua_state *ztk_i_lua_own_state(lua_State *L)
{
    return ZTK_I_CAST(ztk_i_lua_state *, lua_touserdata(L, lua_upvalueindex(1)));
}

/* Returns what to give to ztk_i_lua_after_resume. */
ZTK_I_FUNCTION ztk_i_lua_watch ztk_i_lua_before_resume(ztk_i_lua_state *state, lua_State *coroutine)
{
    lua_Debug info;
    ztk_i_lua_watch outer = state->watch;
    ztk_i_lua_watch watch = {ZTK_I_NULL, ZTK_I_NULL};
    int status = lua_status(coroutine);
    if (!state->closed && coroutine != state->places.main &&
        (status == LUA_YIELD || (status == 0 && !lua_getstack(coroutine, 0, &info)))) {
        watch.coroutine = coroutine;
        watch.stack = ztk_i_lua_find_stack(coroutine, state, 0);
        if (state->hooked && !lua_gethook(coroutine))
            lua_sethook(coroutine, ztk_i_lua_on_hook, ZTK_I_LUA_MASK, 0);
    }
    if (watch.stack && watch.stack->count > 0)
        ztk_i_lua_enter(watch.stack);
    state->watch = watch;
    return outer;
}

ZTK_I_FUNCTION void ztk_i_lua_after_resume(ztk_i_lua_state *state, ztk_i_lua_watch outer)
{
    ztk_i_lua_stack *stack = state->watch.stack;
    if (stack && stack->entered) {
        if (lua_status(state->watch.coroutine) != LUA_YIELD)
            ztk_i_lua_close_all(stack, ZTK_I_NULL, ZTK_I_CLOSE_SKIPPED);
        ztk_i_lua_leave(stack, 0);
    }
    state->watch = outer;
}

/* Calls the function at that upvalue with the whole stack, and returns how many results are on top. The first argument
 * stays beneath them, so it cannot be collected. A function in C is called in this very frame, so that coroutines nest
 * as deep as before. */
ZTK_I_FUNCTION int ztk_i_lua_call_original(lua_State *L, int upvalue)
{
    lua_CFunction original = lua_tocfunction(L, lua_upvalueindex(upvalue));
    if (original && !lua_getupvalue(L, lua_upvalueindex(upvalue), 1))
        return original(L);
    lua_pop(L, original ? 1 : 0);
    lua_pushvalue(L, lua_upvalueindex(upvalue));
    lua_insert(L, 1);
    lua_pushvalue(L, 2);
    lua_insert(L, 1);
    lua_call(L, lua_gettop(L) - 2, LUA_MULTRET);
    return lua_gettop(L) - 1;
}

/* Its upvalues are the state and the original. */
ZTK_I_FUNCTION int ztk_i_lua_resume(lua_State *L)
{
    ztk_i_lua_state *state = ztk_i_lua_own_state(L);
    luaL_checktype(L, 1, LUA_TTHREAD);
    ztk_i_lua_watch outer = ztk_i_lua_before_resume(state, lua_tothread(L, 1));
    int results = ztk_i_lua_call_original(L, 2);
    ztk_i_lua_after_resume(state, outer);
    return results;
}

/* What coroutine.wrap gives. Its upvalues are the state, the original resume, and the coroutine. */
ZTK_I_FUNCTION int ztk_i_lua_resume_wrapped(lua_State *L)
{
    ztk_i_lua_state *state = ztk_i_lua_own_state(L);
    lua_State *coroutine = lua_tothread(L, lua_upvalueindex(3));
    lua_pushvalue(L, lua_upvalueindex(3));
    lua_insert(L, 1);
    ztk_i_lua_watch outer = ztk_i_lua_before_resume(state, coroutine);
    int results = ztk_i_lua_call_original(L, 2);
    int succeeded = lua_toboolean(L, -results);
#if LUA_VERSION_NUM >= 504
    /* Its variables are closed, and may change the error. */
    if (state->watch.coroutine && lua_status(coroutine) != LUA_OK && lua_status(coroutine) != LUA_YIELD) {
#if defined(LUA_VERSION_RELEASE_NUM) && LUA_VERSION_RELEASE_NUM >= 50406
        int status = lua_closethread(coroutine, L);
#else
        int status = lua_resetthread(coroutine);
#endif
        if (status != LUA_OK)
            lua_xmove(coroutine, L, 1);
    }
#endif
    ztk_i_lua_after_resume(state, outer);
    if (succeeded)
        return results - 1;
    if (lua_type(L, -1) == LUA_TSTRING) {
        luaL_where(L, 1);
        lua_insert(L, -2);
        lua_concat(L, 2);
    }
    return lua_error(L);
}

/* Its upvalues are the state, and the original resume and create. */
ZTK_I_FUNCTION int ztk_i_lua_wrap(lua_State *L)
{
    luaL_checktype(L, 1, LUA_TFUNCTION);
    ztk_i_lua_call_original(L, 3);
    luaL_checktype(L, -1, LUA_TTHREAD);
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_pushvalue(L, lua_upvalueindex(2));
    lua_pushvalue(L, -3);
    lua_pushcclosure(L, ztk_i_lua_resume_wrapped, 3);
    return 1;
}

/* The state is on top of the stack. */
ZTK_I_FUNCTION void ztk_i_lua_watch_coroutines(lua_State *L)
{
    int state = lua_gettop(L);
    if (ztk_i_lua_push_library(L, "coroutine")) {
        lua_pushvalue(L, state);
        lua_getfield(L, state + 1, "resume");
        lua_getfield(L, state + 1, "create");
        if (lua_isfunction(L, -2) && lua_isfunction(L, -1)) {
            lua_pushvalue(L, state);
            lua_pushvalue(L, -3);
            lua_pushcclosure(L, ztk_i_lua_resume, 2);
            lua_setfield(L, state + 1, "resume");
            lua_pushcclosure(L, ztk_i_lua_wrap, 3);
            lua_setfield(L, state + 1, "wrap");
        }
    }
    lua_settop(L, state);
}

/* The coroutine was dropped in the middle of its zones. */
ZTK_I_FUNCTION int ztk_i_lua_collect_stack(lua_State *L)
{
    ztk_i_lua_stack *stack = ZTK_I_CAST(ztk_i_lua_stack *, lua_touserdata(L, 1));
    if (stack->count > 0 && !stack->entered)
        ztk_i_lua_enter(stack);
    ztk_i_lua_close_all(stack, ZTK_I_NULL, ZTK_I_CLOSE_UNFINISHED);
    if (stack->entered)
        ztk_i_lua_leave(stack, 0);
    free(stack->zones);
    memset(stack, 0, sizeof *stack);
    return 0;
}

/* NOLINTEND */

#endif
