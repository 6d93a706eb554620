/* lua_zones COUNT prints three figures in nanoseconds: what a zone in Lua adds to two calls of an empty C function; the
 * Lua function that makes those two calls; and what the hook adds to that function. */
#include <zonetick/lua.h>

#include <lualib.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* Each zone is in a function of its own, below another zone, as in a real script. */
static const char script[] = "local begin, finish, count, hooked = ...\n"
                             "local function work(x)\n"
                             "    begin('work')\n"
                             "    x = x + 1\n"
                             "    finish()\n"
                             "    return x\n"
                             "end\n"
                             "zonetick.zone_begin('all')\n"
                             "zonetick.hook(hooked)\n"
                             "local x = 0\n"
                             "for _ = 1, count do x = work(x) end\n"
                             "zonetick.hook(false)\n"
                             "zonetick.zone_end()\n";

static int empty(lua_State *L)
{
    (void)L;
    return 0;
}

static double now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static double each_ns(lua_State *L, const char *begin, const char *finish, long count, int hooked)
{
    luaL_loadbuffer(L, script, sizeof script - 1, "@scripts/enemies/behaviour.lua");
    lua_getfield(L, 1, begin);
    lua_getfield(L, 1, finish);
    lua_pushnumber(L, (double)count);
    lua_pushboolean(L, hooked);
    double start_ns = now_ns();
    lua_call(L, 4, 0);
    return (now_ns() - start_ns) / (double)count;
}

int main(int argc, char **argv)
{
    long count = argc > 1 ? strtol(argv[1], NULL, 10) : 1000000;
    lua_State *L = luaL_newstate();
    luaL_openlibs(L);
    ztk_lua_register(L);
    lua_getglobal(L, "zonetick");
    lua_pushcfunction(L, empty);
    lua_setfield(L, 1, "empty");
    double empty_ns = each_ns(L, "empty", "empty", count, 0);
    double zone_ns = each_ns(L, "zone_begin", "zone_end", count, 0);
    double hooked_ns = each_ns(L, "empty", "empty", count / 10, 1);
    printf("%.2f %.2f %.2f\n", zone_ns - empty_ns, empty_ns, hooked_ns - empty_ns);
    lua_close(L);
    return 0;
}
