/* From a place in a script to a site, through a cache. */
#ifndef ZTK_DETAIL_LUA_SITES_H
#define ZTK_DETAIL_LUA_SITES_H

/* NOLINTBEGIN */

enum {
    ZTK_I_LUA_BUCKETS = 1024,
    ZTK_I_LUA_RECENT = 1024,
    ZTK_I_LUA_MOST_PLACES = 16384,
    ZTK_I_LUA_LEVELS_SEARCHED = 24,
    ZTK_I_LUA_CODE_HASHED = 256
};

/* Followed by its texts. Lua's strings can be collected and their addresses used again, and holding on to them would
 * show in the script; so an address finds a place, and its text confirms it. */
typedef struct ztk_i_lua_place {
    struct ztk_i_lua_place *next;
    const char *source;
    int line, defined;
    uint32_t shape, function_hash;
    ztk_site site;
} ztk_i_lua_place;

/* A line of a closure, which spares asking for its source. A table with weak values holds the closure at the same
 * index: while that has not been cleared, the address is still its own. */
typedef struct ztk_i_lua_recent {
    const void *function;
    int line;
    ztk_i_lua_place *place;
} ztk_i_lua_recent;

typedef struct ztk_i_lua_places {
    ztk_i_lua_recent recent[ZTK_I_LUA_RECENT];
    ztk_i_lua_place *buckets[ZTK_I_LUA_BUCKETS];
    int count;
    int luajit;
    lua_State *main; /* NULL until it is met */
} ztk_i_lua_places;

ZTK_I_FUNCTION uint32_t ztk_i_lua_hash(const char *text)
{
    uint32_t hash = 2166136261u;
    while (text && *text)
        hash = (hash ^ ZTK_I_CAST(unsigned char, *text++)) * 16777619u;
    return hash;
}

ZTK_I_FUNCTION void ztk_i_lua_forget_places(ztk_i_lua_places *places)
{
    for (int i = 0; i < ZTK_I_LUA_BUCKETS; i++) {
        for (ztk_i_lua_place *place; (place = places->buckets[i]) != ZTK_I_NULL; free(place))
            places->buckets[i] = place->next;
    }
    memset(places->recent, 0, sizeof places->recent);
    places->count = 0;
}

/* ---- The names of functions. Lua knows only what the caller called one, and after a tail call not that. ---- */

typedef struct ztk_i_lua_search {
    int function; /* its place on the stack */
    const char *said, *found;
    int confirmed;
} ztk_i_lua_search;

/* These two pop the value that they look at. */
ZTK_I_FUNCTION void ztk_i_lua_consider(lua_State *L, ztk_i_lua_search *search, const char *name)
{
    if (name && *name && *name != '(' && lua_rawequal(L, -1, search->function)) {
        search->found = name;
        search->confirmed |= search->said && strcmp(name, search->said) == 0;
    }
    lua_pop(L, 1);
}

ZTK_I_FUNCTION void ztk_i_lua_consider_fields(lua_State *L, ztk_i_lua_search *search, const char *name)
{
    const char *upvalue;
    /* The function that made a tail call is gone from the stack, but its caller holds it. */
    for (int i = 1; lua_isfunction(L, -1) && (upvalue = lua_getupvalue(L, -1, i)) != ZTK_I_NULL; i++)
        ztk_i_lua_consider(L, search, upvalue);
    if (lua_type(L, -1) == LUA_TTABLE) {
        lua_pushnil(L);
        /* A large table is data, and not a module. */
        for (int left = 2000; lua_next(L, -2); left--) {
            ztk_i_lua_consider(L, search, lua_type(L, -2) == LUA_TSTRING ? lua_tostring(L, -2) : ZTK_I_NULL);
            if (left == 0) {
                lua_pop(L, 1);
                break;
            }
        }
    }
    ztk_i_lua_consider(L, search, name);
}

/* Later finds win, since the further out a function is held, the likelier that is its own name. */
ZTK_I_FUNCTION void ztk_i_lua_search_everywhere(lua_State *L, ztk_i_lua_search *search)
{
    lua_Debug frame;
    const char *name;
    for (int level = 0, left = ZTK_I_LUA_LEVELS_SEARCHED; left > 0 && level < 100000 && lua_getstack(L, level, &frame);
         level++) {
        lua_getinfo(L, "f", &frame);
        left -= lua_isfunction(L, -1); /* Lua 5.1 has an empty level for each tail call */
        if (lua_isfunction(L, -1) && !lua_iscfunction(L, -1)) {
            for (int i = 1; (name = lua_getupvalue(L, -1, i)) != ZTK_I_NULL; i++)
                ztk_i_lua_consider_fields(L, search, name);
            for (int i = 1; (name = lua_getlocal(L, &frame, i)) != ZTK_I_NULL; i++)
                ztk_i_lua_consider_fields(L, search, name);
        }
        lua_pop(L, 1);
    }
    lua_getfield(L, LUA_REGISTRYINDEX, "_LOADED");
    if (lua_type(L, -1) == LUA_TTABLE) {
        for (lua_pushnil(L); lua_next(L, -2);)
            ztk_i_lua_consider_fields(L, search, ZTK_I_NULL);
    }
    lua_pop(L, 1);
}

/* After a tail call LuaJIT gives the name of the function that made it, so there its word needs checking. NULL if it
 * has none. */
ZTK_I_FUNCTION const char *ztk_i_lua_function_name(lua_State *L, const ztk_i_lua_places *places, lua_Debug *frame,
                                                   int tail_called)
{
    if (*frame->what != 'L')
        return *frame->what == 'm' ? "main chunk" : "(C)";
    lua_getinfo(L, "n", frame);
    const char *said = !tail_called && frame->name && *frame->name != '?' ? frame->name : ZTK_I_NULL;
    if ((said && !places->luajit) || !lua_checkstack(L, 8))
        return said;
    lua_getinfo(L, "f", frame);
    ztk_i_lua_search search = {lua_gettop(L), said, said, 0};
    ztk_i_lua_search_everywhere(L, &search);
    /* A coroutine's body is held by whoever made it. */
    if (!search.found && places->main && L != places->main && lua_checkstack(places->main, 8)) {
        lua_xmove(L, places->main, 1);
        L = places->main;
        search.function = lua_gettop(L);
        ztk_i_lua_search_everywhere(L, &search);
    }
    lua_pop(L, 1);
    return search.confirmed ? said : search.found;
}

/* ---- Places ---- */

ZTK_I_FUNCTION const char *ztk_i_lua_copy(char **to, const char *text)
{
    size_t size = strlen(text) + 1;
    *to += size;
    return ZTK_I_CAST(const char *, memcpy(*to - size, text, size));
}

ZTK_I_FUNCTION ztk_i_lua_place *ztk_i_lua_new_place(ztk_i_lua_places *places, const lua_Debug *frame, int line,
                                                    const char *name, const char *function, const char *file)
{
    if (places->count == ZTK_I_LUA_MOST_PLACES)
        ztk_i_lua_forget_places(places);
    char where[80];
    if (!function) {
        const char *folder_end = strrchr(file, '/');
        snprintf(where, sizeof where, "%.60s:%d", folder_end ? folder_end + 1 : file, frame->linedefined);
        function = where;
    }
    size_t size = sizeof(ztk_i_lua_place) + (name ? strlen(name) : 0) + strlen(function) + strlen(file) + 3;
    ztk_i_lua_place *place = ZTK_I_CAST(ztk_i_lua_place *, calloc(1, size));
    if (!place)
        return ZTK_I_NULL;
    char *texts = ZTK_I_CAST(char *, ZTK_I_CAST(void *, place + 1));
    place->source = frame->source;
    place->line = line;
    place->defined = frame->linedefined;
    place->function_hash = ztk_i_lua_hash(function);
    place->site.line = line > 0 ? ZTK_I_CAST(uint32_t, line) : 0;
    place->site.file = ztk_i_lua_copy(&texts, file);
    place->site.function = ztk_i_lua_copy(&texts, function);
    place->site.name = name ? ztk_i_lua_copy(&texts, name) : ZTK_I_NULL;
    places->count++;
    return place;
}

/* Only a block's end is read, since one holds the chunk's name, which can be all of its source. */
ZTK_I_FUNCTION int ztk_i_lua_hash_code(lua_State *L, const void *block, size_t size, void *context)
{
    uint32_t *hash = ZTK_I_CAST(uint32_t *, context);
    (void)L;
    for (size_t i = size > ZTK_I_LUA_CODE_HASHED ? size - ZTK_I_LUA_CODE_HASHED : 0; i < size; i++)
        *hash = (*hash ^ ZTK_I_CAST(const unsigned char *, block)[i]) * 16777619u;
    return 0;
}

/* Tells apart functions that begin on the same line: by the line on which they end, or else by their code. */
ZTK_I_FUNCTION uint32_t ztk_i_lua_shape(lua_State *L, lua_Debug *frame)
{
    if (*frame->what != 'L')
        return 0;
    uint32_t shape = ZTK_I_CAST(uint32_t, frame->lastlinedefined);
    if (frame->lastlinedefined == frame->linedefined) {
        lua_getinfo(L, "f", frame);
#if LUA_VERSION_NUM >= 503
        lua_dump(L, ztk_i_lua_hash_code, &shape, 1);
#else
        lua_dump(L, ztk_i_lua_hash_code, &shape);
#endif
        lua_pop(L, 1);
    }
    return shape;
}

/* `frame` has its "S" filled in. With a `name` of NULL the site has that of the function. The place lasts until the
 * next call; NULL if memory has run out. */
ZTK_I_FUNCTION ztk_i_lua_place *ztk_i_lua_place_at(lua_State *L, ztk_i_lua_places *places, lua_Debug *frame, int line,
                                                   const char *name, int tail_called)
{
    const char *file = *frame->source == '@' || *frame->source == '=' ? frame->source + 1 : frame->short_src;
    uint32_t shape = name ? 0 : ztk_i_lua_shape(L, frame);
    uintptr_t hash =
        (ZTK_I_ADDRESS(frame->source) >> 4) + ZTK_I_CAST(uintptr_t, line) + shape + (name ? ztk_i_lua_hash(name) : 0);
    ztk_i_lua_place **bucket = &places->buckets[hash % ZTK_I_LUA_BUCKETS];
    ztk_i_lua_place *place = *bucket;
    for (; place; place = place->next) {
        const char *its_name = place->site.name;
        if (place->source == frame->source && place->line == line && place->defined == frame->linedefined &&
            place->shape == shape && (name && its_name ? strcmp(name, its_name) == 0 : name == its_name) &&
            strcmp(place->site.file, file) == 0)
            return place;
    }
    place =
        ztk_i_lua_new_place(places, frame, line, name, ztk_i_lua_function_name(L, places, frame, tail_called), file);
    if (place) {
        place->shape = shape;
        place->next = *bucket;
        *bucket = place;
    }
    return place;
}

ZTK_I_INLINE int ztk_i_lua_recent_index(const void *function, int line)
{
    return ZTK_I_CAST(int, ((ZTK_I_ADDRESS(function) >> 4) * 31 + ZTK_I_CAST(uintptr_t, line)) % ZTK_I_LUA_RECENT);
}

/* `closures` is where the weak table is. NULL if the line is not among the recent ones. It may leave a value pushed. */
ZTK_I_INLINE ztk_i_lua_place *ztk_i_lua_recall(lua_State *L, const ztk_i_lua_places *places, int closures,
                                               const void *function, int line)
{
    int index = ztk_i_lua_recent_index(function, line);
    const ztk_i_lua_recent *recent = &places->recent[index];
    if (recent->function != function || recent->line != line)
        return ZTK_I_NULL;
#if LUA_VERSION_NUM >= 503
    return lua_rawgeti(L, closures, index + 1) != LUA_TNIL ? recent->place : ZTK_I_NULL;
#else
    lua_rawgeti(L, closures, index + 1);
    return lua_isnil(L, -1) ? ZTK_I_NULL : recent->place;
#endif
}

ZTK_I_FUNCTION void ztk_i_lua_remember(lua_State *L, ztk_i_lua_places *places, int closures, lua_Debug *frame, int line,
                                       ztk_i_lua_place *place)
{
    lua_getinfo(L, "f", frame);
    ztk_i_lua_recent recent = {lua_topointer(L, -1), line, place};
    int index = ztk_i_lua_recent_index(recent.function, line);
    lua_rawseti(L, closures, index + 1);
    places->recent[index] = recent;
}

/* NOLINTEND */

#endif
