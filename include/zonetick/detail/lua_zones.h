/* The zones that a Lua state has open.
 *
 * Lua tells nobody when a function is left, so each zone notes the frame and the function that began it. Once no such
 * frame is on the Lua stack, its end has been skipped. The main thread's zones are the OS thread's own. A coroutine's
 * are a fiber's, which the thread is in while that coroutine is known to run and has any open. */
#ifndef ZTK_DETAIL_LUA_ZONES_H
#define ZTK_DETAIL_LUA_ZONES_H

/* NOLINTBEGIN */

enum {
    ZTK_I_LUA_HOLDERS = 128,  /* the library looks at the holders of no more zones than this */
    ZTK_I_LUA_REACH = 200,    /* a frame further down than this is taken to be there, since Lua walks to each anew */
    ZTK_I_LUA_MOST_ALIKE = 16 /* zones that one frame has open from one line */
};

enum { ZTK_I_LUA_BY_HAND, ZTK_I_LUA_TO_BE_CLOSED, ZTK_I_LUA_CALL };

/* A zone can be closed only once it is the innermost. Until then it is DUE or DEAD. */
enum { ZTK_I_LUA_OPEN, ZTK_I_LUA_DUE, ZTK_I_LUA_DEAD };

/* A frame of 0 is no frame. */
typedef struct ztk_i_lua_frame {
    uintptr_t id;
    const void *function;
} ztk_i_lua_frame;

typedef struct ztk_i_lua_zone {
    ztk_zone handle;
    ztk_i_lua_frame frame;
    uintptr_t caller;         /* of a call */
    const void *place, *name; /* only to be compared */
    uint32_t function_hash, line;
    short level; /* at which its frame was last found */
    char kind, fate;
} ztk_i_lua_zone;

typedef struct ztk_i_lua_stack {
    ztk_i_lua_zone *zones;
    size_t count, capacity;
    ztk_zone *holders; /* NULL for a coroutine */
    ztk_i_fiber outer; /* the one that the thread came from, while it is in this */
    int entered;
} ztk_i_lua_stack;

/* The coroutine that is known to be running, because its resume went through us. */
typedef struct ztk_i_lua_watch {
    lua_State *coroutine;
    ztk_i_lua_stack *stack; /* NULL until it has one */
} ztk_i_lua_watch;

typedef struct ztk_i_lua_state {
    ztk_i_lua_stack stack;
    ztk_i_lua_watch watch;
    const void *protectors[2]; /* pcall and xpcall, which open no zones */
    int closed, hooked, jit_was_on;
    int closures, stacks, stack_meta, closers; /* references in the registry */
    ztk_zone holders[ZTK_I_LUA_HOLDERS];
    ztk_i_lua_places places;
} ztk_i_lua_state;

/* One call's dealings with a stack of zones. */
typedef struct ztk_i_lua_visit {
    lua_State *L;
    ztk_i_lua_state *state;
    ztk_i_lua_stack *stack;
    const void *c_stack; /* no open C zone has its handle below this */
    int entered;
} ztk_i_lua_visit;

#if defined(__GNUC__)
#define ZTK_I_LUA_C_STACK(local) __builtin_frame_address(0)
#define ZTK_I_LUA_ACTIVE(state) (__atomic_load_n(&ztk_active, __ATOMIC_RELAXED) != 0 && !(state)->closed)
#else
#define ZTK_I_LUA_C_STACK(local) (&(local))
#define ZTK_I_LUA_ACTIVE(state) (*ZTK_I_CAST(volatile uint32_t *, &ztk_active) != 0 && !(state)->closed)
#endif

/* ---- Frames ---- */

/* The same for as long as a call lasts, and another for each call beneath it. In Lua 5.1 it is the depth, and in LuaJIT
 * the place on the stack with a size above it. */
ZTK_I_INLINE uintptr_t ztk_i_lua_frame_id(const lua_Debug *frame)
{
#if LUA_VERSION_NUM == 501
    return ZTK_I_CAST(uintptr_t, frame->i_ci & 0xFFFF);
#else
    return ZTK_I_ADDRESS(frame->i_ci);
#endif
}

/* Pops a frame's function. NULL if it is not one in Lua. */
ZTK_I_INLINE const void *ztk_i_lua_take_function(lua_State *L)
{
    const void *function = lua_iscfunction(L, -1) ? ZTK_I_NULL : lua_topointer(L, -1);
    lua_pop(L, 1);
    return function;
}

/* The nearest function in Lua that led to the running one in C. `what` includes "f". */
ZTK_I_INLINE ztk_i_lua_frame ztk_i_lua_caller(lua_State *L, const char *what, lua_Debug *info)
{
    ztk_i_lua_frame frame = {0, ZTK_I_NULL};
    for (int level = 1; !frame.function && lua_getstack(L, level, info); level++) {
        lua_getinfo(L, what, info);
        frame.function = ztk_i_lua_take_function(L);
    }
    if (frame.function) {
        frame.id = ztk_i_lua_frame_id(info);
    } else {
        info->source = "=[C]";
        info->what = "C";
        info->currentline = info->linedefined = 0;
    }
    return frame;
}

ZTK_I_INLINE int ztk_i_lua_same_frame(ztk_i_lua_frame a, ztk_i_lua_frame b)
{
    return a.id == b.id && a.function == b.function;
}

/* It may leave a value pushed. */
ZTK_I_INLINE int ztk_i_lua_frame_is_at(lua_State *L, ztk_i_lua_frame frame, int level)
{
    lua_Debug info;
    return lua_getstack(L, level, &info) && ztk_i_lua_frame_id(&info) == frame.id && lua_getinfo(L, "f", &info) &&
           lua_topointer(L, -1) == frame.function;
}

ZTK_I_FUNCTION int ztk_i_lua_frame_is_there(lua_State *L, ztk_i_lua_zone *zone)
{
    lua_Debug info;
    if (!lua_getstack(L, zone->level, &info) || ztk_i_lua_frame_id(&info) != zone->frame.id) {
        for (zone->level = 0;; zone->level++) {
            if (zone->level == ZTK_I_LUA_REACH)
                return 1;
            if (!lua_getstack(L, zone->level, &info))
                return zone->frame.id == 0;
            if (ztk_i_lua_frame_id(&info) == zone->frame.id)
                break;
        }
    }
    lua_getinfo(L, "f", &info);
    return ztk_i_lua_take_function(L) == zone->frame.function;
}

/* ---- Coroutines' stacks ---- */

ZTK_I_FUNCTION void ztk_i_lua_enter(ztk_i_lua_stack *stack)
{
    static ztk_site site = {0, 0, 0, "Lua coroutine", "", "", ZTK_I_NULL};
    stack->outer.site = &site;
    stack->outer.id = ZTK_I_ADDRESS(stack);
    stack->entered = 1;
    ztk_script_switch(&stack->outer, 0);
}

ZTK_I_FUNCTION void ztk_i_lua_leave(ztk_i_lua_stack *stack, int runs_on)
{
    stack->entered = 0;
    ztk_script_switch(&stack->outer, runs_on);
}

/* It is kept in a table with weak keys, and so goes when the coroutine does. NULL if there is none yet. */
ZTK_I_FUNCTION ztk_i_lua_stack *ztk_i_lua_find_stack(lua_State *L, const ztk_i_lua_state *state, int make)
{
    if (!lua_checkstack(L, 4))
        return ZTK_I_NULL;
    lua_rawgeti(L, LUA_REGISTRYINDEX, state->stacks);
    lua_pushthread(L);
    lua_rawget(L, -2);
    void *stack = lua_touserdata(L, -1);
    if (!stack && make) {
        lua_pushthread(L);
        stack = memset(lua_newuserdata(L, sizeof(ztk_i_lua_stack)), 0, sizeof(ztk_i_lua_stack));
        lua_rawgeti(L, LUA_REGISTRYINDEX, state->stack_meta);
        lua_setmetatable(L, -2);
        lua_rawset(L, -4);
    }
    lua_pop(L, 2);
    return ZTK_I_CAST(ztk_i_lua_stack *, stack);
}

ZTK_I_FUNCTION ztk_i_lua_stack *ztk_i_lua_other_stack(lua_State *L, ztk_i_lua_state *state, int make)
{
    if (L == state->watch.coroutine) {
        if (!state->watch.stack && make)
            state->watch.stack = ztk_i_lua_find_stack(L, state, 1);
        return state->watch.stack;
    }
    if (lua_pushthread(L))
        state->places.main = L;
    lua_pop(L, 1);
    return L == state->places.main ? &state->stack : ztk_i_lua_find_stack(L, state, make);
}

/* Puts the thread where L's events belong. Nothing may raise an error until ztk_i_lua_depart. Unless it is to `make` a
 * zone, the visit has no stack if none is open. */
ZTK_I_INLINE ztk_i_lua_visit ztk_i_lua_arrive(lua_State *L, ztk_i_lua_state *state, int make, const void *c_stack)
{
    ztk_i_lua_visit visit = {L, state, L == state->places.main ? &state->stack : ztk_i_lua_other_stack(L, state, make),
                             c_stack, 0};
    if (visit.stack && visit.stack->count == 0 && !make)
        visit.stack = ZTK_I_NULL;
    visit.entered = visit.stack && !visit.stack->holders && !visit.stack->entered;
    if (visit.entered)
        ztk_i_lua_enter(visit.stack);
    return visit;
}

/* A coroutine that is not watched could yield unseen, so the thread cannot stay in its fiber. */
ZTK_I_INLINE void ztk_i_lua_depart(const ztk_i_lua_visit *visit)
{
    if (visit->stack && visit->stack->entered &&
        (visit->L == visit->state->watch.coroutine ? visit->stack->count == 0 : visit->entered))
        ztk_i_lua_leave(visit->stack, 1);
}

/* ---- Closing ---- */

ZTK_I_INLINE ztk_zone *ztk_i_lua_holder(const ztk_i_lua_stack *stack, size_t index)
{
    return stack->holders && index < ZTK_I_LUA_HOLDERS ? &stack->holders[index] : ZTK_I_NULL;
}

/* Returns 0 if a C zone is still open inside it. */
ZTK_I_FUNCTION int ztk_i_lua_close_at(ztk_i_lua_stack *stack, size_t index, const void *c_stack, int how)
{
    ztk_zone handle = stack->zones[index].handle;
    uint32_t alike = 0;
    for (size_t i = 0; !stack->holders && i < index; i++)
        alike += stack->zones[i].handle == handle;
    if (!ztk_script_close(handle, ztk_i_lua_holder(stack, index), c_stack, alike, how))
        return 0;
    stack->count = index;
    return 1;
}

/* In a fiber the library cannot tell whether a C zone is open inside one of ours. One can be only while the coroutine
 * is in a function in C. */
ZTK_I_FUNCTION int ztk_i_lua_may_be_buried(const ztk_i_lua_visit *visit)
{
    const void *const *protectors = visit->state->protectors;
    lua_Debug info;
    for (int level = 1; level < ZTK_I_LUA_REACH && lua_getstack(visit->L, level, &info); level++) {
        lua_getinfo(visit->L, "f", &info);
        const void *in_c = lua_iscfunction(visit->L, -1) ? lua_topointer(visit->L, -1) : ZTK_I_NULL;
        lua_pop(visit->L, 1);
        if (in_c && in_c != protectors[0] && in_c != protectors[1])
            return 1;
    }
    return 0;
}

ZTK_I_FUNCTION void ztk_i_lua_close_all(ztk_i_lua_stack *stack, const void *c_stack, int how)
{
    while (stack->count > 0) {
        if (!ztk_i_lua_close_at(stack, stack->count - 1, c_stack, how))
            stack->count--;
    }
}

/* Closes the innermost zones for as long as they are over. One that is to be closed may outlast its frame, while an
 * error unwinds. `running` is a frame that is known to be there. */
ZTK_I_FUNCTION void ztk_i_lua_tidy(const ztk_i_lua_visit *visit, ztk_i_lua_frame running)
{
    for (ztk_i_lua_stack *stack = visit->stack; stack->count > 0;) {
        ztk_i_lua_zone *zone = &stack->zones[stack->count - 1];
        int unhooked = zone->kind == ZTK_I_LUA_CALL && !visit->state->hooked;
        if (zone->fate == ZTK_I_LUA_OPEN && !unhooked) {
            if (zone->kind == ZTK_I_LUA_TO_BE_CLOSED || ztk_i_lua_same_frame(zone->frame, running) ||
                ztk_i_lua_frame_is_there(visit->L, zone))
                return;
            zone->fate = ZTK_I_LUA_DEAD;
        }
        int how = zone->fate == ZTK_I_LUA_DUE    ? ZTK_I_CLOSE_ENDED
                  : zone->fate == ZTK_I_LUA_DEAD ? ZTK_I_CLOSE_SKIPPED
                                                 : ZTK_I_CLOSE_UNFINISHED;
        if ((!stack->holders && ztk_i_lua_may_be_buried(visit)) ||
            !ztk_i_lua_close_at(stack, stack->count - 1, visit->c_stack, how))
            return;
    }
}

ZTK_I_FUNCTION void ztk_i_lua_condemn_from(ztk_i_lua_stack *stack, size_t index)
{
    for (; index < stack->count; index++) {
        if (stack->zones[index].fate == ZTK_I_LUA_OPEN)
            stack->zones[index].fate = ZTK_I_LUA_DEAD;
    }
}

/* Ends a zone whose frame is running. The library flags all that are still open inside it. */
ZTK_I_INLINE void ztk_i_lua_end(const ztk_i_lua_visit *visit, size_t index)
{
    ztk_i_lua_stack *stack = visit->stack;
    if (stack->holders || index + 1 == stack->count)
        ztk_zone_end(stack->zones[index].handle);
    else
        ztk_i_lua_close_at(stack, index, visit->c_stack, ZTK_I_CLOSE_ENDED);
    stack->count = index;
    if (index > 0 && stack->zones[index - 1].fate != ZTK_I_LUA_OPEN)
        ztk_i_lua_tidy(visit, stack->zones[index].frame);
}

/* ---- Opening ---- */

/* A function that is called again at the same depth looks as if it had never been left. But it cannot begin the same
 * zone twice without ending it. */
ZTK_I_FUNCTION void ztk_i_lua_close_repeats(const ztk_i_lua_visit *visit, const ztk_i_lua_zone *next)
{
    ztk_i_lua_stack *stack = visit->stack;
    int alike = 0;
    for (size_t i = stack->count; i-- > 0 && ztk_i_lua_same_frame(stack->zones[i].frame, next->frame);) {
        const ztk_i_lua_zone *zone = &stack->zones[i];
        if (zone->place == next->place && zone->kind == next->kind && zone->fate == ZTK_I_LUA_OPEN &&
            next->frame.id != 0 && (zone->name == next->name || ++alike == ZTK_I_LUA_MOST_ALIKE)) {
            /* Those inside it go with it, up to where the lines start again: that is the new call. */
            do
                stack->zones[i].fate = ZTK_I_LUA_DEAD;
            while (++i < stack->count && stack->zones[i].line >= stack->zones[i - 1].line);
            ztk_i_lua_tidy(visit, next->frame);
            return;
        }
    }
}

ZTK_I_FUNCTION int ztk_i_lua_grow(ztk_i_lua_stack *stack)
{
    size_t capacity = stack->capacity ? 2 * stack->capacity : 4;
    void *zones = realloc(stack->zones, capacity * sizeof *stack->zones);
    if (!zones)
        return 0;
    stack->zones = ZTK_I_CAST(ztk_i_lua_zone *, zones);
    stack->capacity = capacity;
    return 1;
}

/* Returns the zone's index, from 1; or 0 if memory has run out. */
ZTK_I_INLINE size_t ztk_i_lua_begin(const ztk_i_lua_visit *visit, ztk_i_lua_place *place, ztk_i_lua_frame frame,
                                    int kind, const char *name, size_t size)
{
    ztk_i_lua_stack *stack = visit->stack;
    if (!stack || !place || (stack->count == stack->capacity && !ztk_i_lua_grow(stack)))
        return 0;
    ztk_i_lua_zone next = {
        0, frame, 0, place, name, place->function_hash, place->site.line, 2, ZTK_I_CAST(char, kind), ZTK_I_LUA_OPEN};
    const ztk_i_lua_zone *outer = stack->count > 0 ? &stack->zones[stack->count - 1] : ZTK_I_NULL;
    /* Most often the innermost zone is that of a caller, which is where it was the last time. */
    if (outer && (outer->frame.id == frame.id || outer->fate != ZTK_I_LUA_OPEN ||
                  (outer->kind == ZTK_I_LUA_CALL && !visit->state->hooked) ||
                  !ztk_i_lua_frame_is_at(visit->L, outer->frame, outer->level))) {
        ztk_i_lua_tidy(visit, frame);
        ztk_i_lua_close_repeats(visit, &next);
    }
    ztk_zone *holder = ztk_i_lua_holder(stack, stack->count);
    ztk_i_lua_zone *zone = &stack->zones[stack->count++];
    *zone = next;
    zone->handle =
        name ? ztk_zone_begin_dynamic(&place->site, holder, name, size) : ztk_zone_begin(&place->site, holder);
    return stack->count;
}

/* NOLINTEND */

#endif
