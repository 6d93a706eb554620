/* host SCRIPT [SCENE] runs a script, and then that function of the table which it returns. The table `host` lets it do
 * what an engine would. */
#include <zonetick/lua.h>

#include <lualib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int in_zone(lua_State *L)
{
    ZTK_ZONE_DYNAMIC(lua_tostring(L, 1), strlen(lua_tostring(L, 1)));
    if (lua_isfunction(L, 2))
        lua_call(L, lua_gettop(L) - 2, 0);
    return 0;
}

static int fail_in_zone(lua_State *L)
{
    ZTK_BEGIN(zone, "fails in C");
    return luaL_error(L, "failed");
}

/* Calls the first function, which fails, and then the second inside a zone. */
static int recover(lua_State *L)
{
    lua_pushvalue(L, 1);
    lua_pcall(L, 0, 0, 0);
    ZTK_ZONE("recovery");
    lua_pushvalue(L, 2);
    lua_call(L, 0, 0);
    return 0;
}

static int call_and_unwind(lua_State *L)
{
    if (lua_pcall(L, 0, 0, 0) != 0)
        ztk_lua_unwind(L);
    return 0;
}

static int resume_told(lua_State *L)
{
    int results;
    ZTK_ZONE("resume");
    ztk_lua_resume(lua_tothread(L, 1), L, 0, &results);
    return 0;
}

static int resume_untold(lua_State *L)
{
    ZTK_ZONE("resume untold");
#if LUA_VERSION_NUM == 501
    lua_resume(lua_tothread(L, 1), 0);
#elif LUA_VERSION_NUM == 503
    lua_resume(lua_tothread(L, 1), L, 0);
#else
    lua_resume(lua_tothread(L, 1), L, 0, &(int){0});
#endif
    return 0;
}

static int yield(lua_State *L)
{
    return lua_yield(L, 0);
}

static int start(lua_State *L)
{
    ztk_options options = ZTK_OPTIONS_INIT;
    options.output = luaL_checkstring(L, 1);
    lua_pushboolean(L, ztk_start(&options) == ZTK_OK);
    return 1;
}

static int stop(lua_State *L)
{
    lua_pushboolean(L, ztk_stop() == ZTK_OK);
    return 1;
}

static int hook(lua_State *L)
{
    ztk_lua_hook(L, lua_toboolean(L, 1));
    return 0;
}

static int strip(lua_State *L)
{
    char *copy = strdup(luaL_checkstring(L, 1));
    ztk_lua_strip(copy);
    lua_pushstring(L, copy);
    free(copy);
    return 1;
}

static void register_host(lua_State *L)
{
    static const luaL_Reg functions[] = {{"zone", in_zone},       {"fail", fail_in_zone},
                                         {"recover", recover},    {"call_and_unwind", call_and_unwind},
                                         {"resume", resume_told}, {"resume_untold", resume_untold},
                                         {"yield", yield},        {"start", start},
                                         {"stop", stop},          {"hook", hook},
                                         {"strip", strip}};
    lua_newtable(L);
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        lua_pushcfunction(L, functions[i].func);
        lua_setfield(L, -2, functions[i].name);
    }
    lua_setglobal(L, "host");
}

/* A scene may return a function, which is then called for some frames, with its errors ignored. */
static void run_frames(lua_State *L, int in_zones)
{
    for (int frame = 1; frame <= 300; frame++) {
        lua_pushvalue(L, 2);
        lua_pushinteger(L, frame);
        if (in_zones) {
            ZTK_ZONE("engine");
            lua_pcall(L, 1, 0, 0);
        } else {
            lua_pcall(L, 1, 0, 0);
        }
        lua_settop(L, 2);
    }
}

int main(int argc, char **argv)
{
    lua_State *L = luaL_newstate();
    luaL_openlibs(L);
    ztk_lua_register(L);
    register_host(L);
    int failed = argc < 2 || lua_gettop(L) != 0 || luaL_loadfile(L, argv[1]) || lua_pcall(L, 0, 1, 0);
    if (!failed && argc > 2) {
        lua_getfield(L, 1, argv[2]);
        failed = lua_pcall(L, 0, 1, 0);
    }
    if (failed)
        fprintf(stderr, "%s\n", lua_tostring(L, -1));
    else if (lua_isfunction(L, 2))
        run_frames(L, argc > 3);
    lua_close(L);
    return failed != 0;
}
