/* The functions of the table `zonetick`. Each has the state and its recent closures as upvalues, and checks its
 * arguments also while nothing is recorded. */
#ifndef ZTK_DETAIL_LUA_TABLE_H
#define ZTK_DETAIL_LUA_TABLE_H

/* NOLINTBEGIN */

/* The place of the calling line, with a name of its own or NULL. NULL if memory has run out. */
ZTK_I_FUNCTION ztk_i_lua_place *ztk_i_lua_look_up_caller(lua_State *L, ztk_i_lua_state *state, const char *name,
                                                         ztk_i_lua_frame *frame)
{
    lua_Debug info;
    *frame = ztk_i_lua_caller(L, "Slf", &info);
    ztk_i_lua_place *place = ztk_i_lua_place_at(L, &state->places, &info, info.currentline, name, 0);
    if (!name && frame->function)
        ztk_i_lua_remember(L, &state->places, lua_upvalueindex(2), &info, info.currentline, place);
    return place;
}

/* The same with no name, and faster. Each call into Lua counts here, so what they push is left for the return to drop.
 */
ZTK_I_INLINE ztk_i_lua_place *ztk_i_lua_place_here(lua_State *L, ztk_i_lua_state *state, ztk_i_lua_frame *frame)
{
    lua_Debug info;
    ztk_i_lua_place *place = ZTK_I_NULL;
    if (lua_getstack(L, 1, &info)) {
        lua_getinfo(L, "lf", &info);
        frame->id = ztk_i_lua_frame_id(&info);
        frame->function = lua_topointer(L, -1);
        place = ztk_i_lua_recall(L, &state->places, lua_upvalueindex(2), frame->function, info.currentline);
    }
    return place ? place : ztk_i_lua_look_up_caller(L, state, ZTK_I_NULL, frame);
}

/* Returns the zone's index, from 1; or 0. */
ZTK_I_INLINE size_t ztk_i_lua_begin_here(lua_State *L, int kind)
{
    size_t size = 0;
    const char *name = lua_tolstring(L, 1, &size);
    if (!name)
        luaL_optstring(L, 1, "");
    ztk_i_lua_state *state = ztk_i_lua_own_state(L);
    if (!ZTK_I_LUA_ACTIVE(state))
        return 0;
    ztk_i_lua_frame frame = {0, ZTK_I_NULL};
    ztk_i_lua_place *place = ztk_i_lua_place_here(L, state, &frame);
    ztk_i_lua_visit visit = ztk_i_lua_arrive(L, state, 1, ZTK_I_LUA_C_STACK(frame));
    size_t index = ztk_i_lua_begin(&visit, place, frame, kind, name, size);
    ztk_i_lua_depart(&visit);
    return index;
}

ZTK_I_FUNCTION int ztk_i_lua_zone_begin(lua_State *L)
{
    ztk_i_lua_begin_here(L, ZTK_I_LUA_BY_HAND);
    return 0;
}

/* The site of the calling line, or NULL if nothing is being recorded. */
ZTK_I_FUNCTION ztk_site *ztk_i_lua_site_here(lua_State *L, const char *name, ztk_i_lua_frame *frame)
{
    ztk_i_lua_state *state = ztk_i_lua_own_state(L);
    if (!ZTK_I_LUA_ACTIVE(state))
        return ZTK_I_NULL;
    ztk_i_lua_place *place =
        name ? ztk_i_lua_look_up_caller(L, state, name, frame) : ztk_i_lua_place_here(L, state, frame);
    return place ? &place->site : ZTK_I_NULL;
}

/* In LuaJIT `return zonetick.zone_end()` takes over the frame of the zone's function, and is known by that one's name.
 */
ZTK_I_FUNCTION int ztk_i_lua_is_tail_called(lua_State *L, const ztk_i_lua_zone *zone)
{
    lua_Debug info;
    return lua_getstack(L, 0, &info) && ztk_i_lua_frame_id(&info) == zone->frame.id && lua_getinfo(L, "n", &info) &&
           ztk_i_lua_hash(info.name) == zone->function_hash;
}

/* For a function that has no zone of its own open. If one has just been skipped, that is the one that was meant;
 * otherwise it is a caller's. Returns 0 if there is none. */
ZTK_I_FUNCTION int ztk_i_lua_end_anothers(const ztk_i_lua_visit *visit, ztk_i_lua_frame frame)
{
    ztk_i_lua_stack *stack = visit->stack;
    size_t count = stack->count;
    ztk_i_lua_tidy(visit, frame);
    if (stack->count < count)
        return 1;
    while (count-- > 0) {
        ztk_i_lua_zone *zone = &stack->zones[count];
        if (zone->kind == ZTK_I_LUA_BY_HAND && zone->fate == ZTK_I_LUA_OPEN) {
            zone->fate = ZTK_I_LUA_DUE;
            ztk_i_lua_tidy(visit, frame);
            return 1;
        }
    }
    return 0;
}

ZTK_I_FUNCTION int ztk_i_lua_end_own(const ztk_i_lua_visit *visit, ztk_i_lua_frame frame)
{
    for (size_t i = visit->stack->count; i-- > 0;) {
        const ztk_i_lua_zone *zone = &visit->stack->zones[i];
        if (zone->kind == ZTK_I_LUA_BY_HAND && zone->fate == ZTK_I_LUA_OPEN &&
            (ztk_i_lua_same_frame(zone->frame, frame) ||
             (visit->state->places.luajit && ztk_i_lua_is_tail_called(visit->L, zone)))) {
            ztk_i_lua_end(visit, i);
            return 1;
        }
    }
    return 0;
}

ZTK_I_FUNCTION int ztk_i_lua_end_unexpected(const ztk_i_lua_visit *visit)
{
    lua_Debug info;
    ztk_i_lua_frame frame = ztk_i_lua_caller(visit->L, "f", &info);
    return ztk_i_lua_end_own(visit, frame) || ztk_i_lua_end_anothers(visit, frame);
}

ZTK_I_INLINE int ztk_i_lua_end_innermost(const ztk_i_lua_visit *visit)
{
    size_t last = visit->stack->count - 1;
    const ztk_i_lua_zone *zone = &visit->stack->zones[last];
    if (zone->kind != ZTK_I_LUA_BY_HAND || zone->fate != ZTK_I_LUA_OPEN ||
        !ztk_i_lua_frame_is_at(visit->L, zone->frame, 1))
        return ztk_i_lua_end_unexpected(visit);
    ztk_i_lua_end(visit, last);
    return 1;
}

ZTK_I_FUNCTION int ztk_i_lua_zone_end(lua_State *L)
{
    ztk_i_lua_state *state = ztk_i_lua_own_state(L);
    if (!ZTK_I_LUA_ACTIVE(state))
        return 0;
    ztk_i_lua_frame frame;
    ztk_i_lua_visit visit = ztk_i_lua_arrive(L, state, 0, ZTK_I_LUA_C_STACK(frame));
    int had_zone = visit.stack && ztk_i_lua_end_innermost(&visit);
    ztk_i_lua_depart(&visit);
    ztk_site *site = had_zone ? ZTK_I_NULL : ztk_i_lua_site_here(L, ZTK_I_NULL, &frame);
    if (site)
        ztk_script_stray_end(site);
    return 0;
}

/* Passes the first argument on, once the innermost zone is one that is really open. */
ZTK_I_FUNCTION int ztk_i_lua_pass_text(lua_State *L, void (*take)(ztk_site *, const char *, size_t))
{
    size_t size;
    const char *text = luaL_checklstring(L, 1, &size);
    ztk_i_lua_frame frame;
    ztk_site *site = ztk_i_lua_site_here(L, ZTK_I_NULL, &frame);
    if (!site)
        return 0;
    ztk_i_lua_visit visit = ztk_i_lua_arrive(L, ztk_i_lua_own_state(L), 0, ZTK_I_LUA_C_STACK(frame));
    if (visit.stack)
        ztk_i_lua_tidy(&visit, frame);
    take(site, text, size);
    ztk_i_lua_depart(&visit);
    return 0;
}

ZTK_I_FUNCTION int ztk_i_lua_zone_text(lua_State *L)
{
    return ztk_i_lua_pass_text(L, ztk_zone_text);
}

ZTK_I_FUNCTION int ztk_i_lua_message(lua_State *L)
{
    return ztk_i_lua_pass_text(L, ztk_message);
}

ZTK_I_FUNCTION int ztk_i_lua_plot(lua_State *L)
{
    const char *name = luaL_checkstring(L, 1);
    double value = ZTK_I_CAST(double, luaL_checknumber(L, 2));
    ztk_i_lua_frame frame;
    ztk_site *site = ztk_i_lua_site_here(L, name, &frame);
    if (site)
        ztk_plot(site, value);
    return 0;
}

ZTK_I_FUNCTION int ztk_i_lua_end_frame(lua_State *L)
{
    ztk_i_lua_frame frame;
    ztk_site *site = ztk_i_lua_site_here(L, luaL_optstring(L, 1, "frame"), &frame);
    if (site)
        ztk_frame(site);
    return 0;
}

/* Closes the zones of L whose functions have been left. */
ZTK_I_FUNCTION void ztk_i_lua_unwind(lua_State *L, ztk_i_lua_state *state)
{
    ztk_i_lua_frame none = {0, ZTK_I_NULL};
    if (!state || state->closed || !lua_checkstack(L, 2))
        return;
    ztk_i_lua_visit visit = ztk_i_lua_arrive(L, state, 0, ZTK_I_LUA_C_STACK(none));
    if (visit.stack)
        ztk_i_lua_tidy(&visit, none);
    ztk_i_lua_depart(&visit);
}

ZTK_I_FUNCTION int ztk_i_lua_hook(lua_State *L)
{
    luaL_checktype(L, 1, LUA_TBOOLEAN);
    ztk_i_lua_set_hook(L, ztk_i_lua_own_state(L), lua_toboolean(L, 1));
    ztk_i_lua_unwind(L, ztk_i_lua_own_state(L));
    return 0;
}

#if LUA_VERSION_NUM >= 504

/* The value holds only its zone's index, so one for each index serves for ever. */
ZTK_I_FUNCTION int ztk_i_lua_close_zone(lua_State *L)
{
    ztk_i_lua_state *state = ztk_i_lua_own_state(L);
    size_t index = *ZTK_I_CAST(const size_t *, luaL_checkudata(L, 1, ZTK_I_LUA_KEY ".zone")) - 1;
    if (state->closed)
        return 0;
    ztk_i_lua_visit visit = ztk_i_lua_arrive(L, state, 0, ZTK_I_LUA_C_STACK(index));
    if (visit.stack && index < visit.stack->count && visit.stack->zones[index].kind == ZTK_I_LUA_TO_BE_CLOSED)
        ztk_i_lua_end(&visit, index);
    ztk_i_lua_depart(&visit);
    return 0;
}

ZTK_I_FUNCTION int ztk_i_lua_zone_to_close(lua_State *L)
{
    size_t index = ztk_i_lua_begin_here(L, ZTK_I_LUA_TO_BE_CLOSED);
    if (index == 0)
        return 0;
    lua_rawgeti(L, LUA_REGISTRYINDEX, ztk_i_lua_own_state(L)->closers);
    if (lua_rawgeti(L, -1, ZTK_I_CAST(lua_Integer, index)) == LUA_TNIL) {
        *ZTK_I_CAST(size_t *, lua_newuserdatauv(L, sizeof index, 0)) = index;
        luaL_setmetatable(L, ZTK_I_LUA_KEY ".zone");
        lua_pushvalue(L, -1);
        lua_rawseti(L, -4, ZTK_I_CAST(lua_Integer, index));
    }
    return 1;
}

#endif

/* ---- The state ---- */

/* Other finalizers may run after it, and call the table's functions. */
ZTK_I_FUNCTION int ztk_i_lua_collect_state(lua_State *L)
{
    ztk_i_lua_state *state = ZTK_I_CAST(ztk_i_lua_state *, lua_touserdata(L, 1));
    ztk_i_lua_close_all(&state->stack, ZTK_I_LUA_C_STACK(state), ZTK_I_CLOSE_SKIPPED);
    ztk_i_lua_forget_places(&state->places);
    free(state->stack.zones);
    state->stack.zones = ZTK_I_NULL;
    state->closed = 1;
    return 0;
}

ZTK_I_FUNCTION void ztk_i_lua_push_finalizer(lua_State *L, lua_CFunction finalizer)
{
    lua_newtable(L);
    lua_pushcfunction(L, finalizer);
    lua_setfield(L, -2, "__gc");
}

ZTK_I_FUNCTION int ztk_i_lua_keep_weak_table(lua_State *L, int length, const char *mode)
{
    lua_createtable(L, length, 0);
    lua_newtable(L);
    lua_pushstring(L, mode);
    lua_setfield(L, -2, "__mode");
    lua_setmetatable(L, -2);
    return luaL_ref(L, LUA_REGISTRYINDEX);
}

ZTK_I_FUNCTION void ztk_i_lua_push_new_state(lua_State *L)
{
    ztk_i_lua_state *state = ZTK_I_CAST(ztk_i_lua_state *, lua_newuserdata(L, sizeof *state));
    memset(state, 0, sizeof *state);
    state->stack.holders = state->holders;
    ztk_i_lua_push_finalizer(L, ztk_i_lua_collect_state);
    lua_setmetatable(L, -2);
    state->places.main = lua_pushthread(L) ? L : ZTK_I_NULL;
    state->places.luajit = LUA_VERSION_NUM == 501 && ztk_i_lua_push_library(L, "jit");
    lua_pop(L, LUA_VERSION_NUM == 501 ? 2 : 1);

    for (int i = 0; i < 2; i++) {
        if (ztk_i_lua_push_library(L, "_G")) {
            lua_pushstring(L, i == 0 ? "pcall" : "xpcall");
            lua_rawget(L, -2);
            state->protectors[i] = lua_topointer(L, -1);
            lua_pop(L, 1);
        }
        lua_pop(L, 1);
    }
    state->stacks = ztk_i_lua_keep_weak_table(L, 0, "k");
    state->closures = ztk_i_lua_keep_weak_table(L, ZTK_I_LUA_RECENT, "v");
    ztk_i_lua_push_finalizer(L, ztk_i_lua_collect_stack);
    state->stack_meta = luaL_ref(L, LUA_REGISTRYINDEX);
#if LUA_VERSION_NUM >= 504
    lua_newtable(L);
    state->closers = luaL_ref(L, LUA_REGISTRYINDEX);
    luaL_newmetatable(L, ZTK_I_LUA_KEY ".zone");
    lua_pushvalue(L, -2);
    lua_pushcclosure(L, ztk_i_lua_close_zone, 1);
    lua_setfield(L, -2, "__close");
    lua_pop(L, 1);
#endif
    lua_pushvalue(L, -1);
    lua_setfield(L, LUA_REGISTRYINDEX, ZTK_I_LUA_KEY);
    ztk_i_lua_watch_coroutines(L);
}

ZTK_I_FUNCTION ztk_i_lua_state *ztk_i_lua_push_state(lua_State *L)
{
    luaL_checkstack(L, 10, "zonetick");
    lua_getfield(L, LUA_REGISTRYINDEX, ZTK_I_LUA_KEY);
    if (lua_isnil(L, -1)) {
        lua_pop(L, 1);
        ztk_i_lua_push_new_state(L);
    }
    return ZTK_I_CAST(ztk_i_lua_state *, lua_touserdata(L, -1));
}

/* NOLINTEND */

#endif
