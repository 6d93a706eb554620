/* lua SCRIPT [hook | chained]: runs a script as a program written for Tracy does, and prints what LuaRemove left of it.
 */
#include <lua.hpp>

#include <cstdio>
#include <fstream>
#include <iterator>
#include <string>
#include <tracy/TracyLua.hpp>

static long own_hook_calls;

static void own_hook(lua_State *L, lua_Debug *event)
{
    own_hook_calls++;
    tracy::LuaHook(L, event);
}

int main(int argc, char **argv)
{
    std::ifstream file(argv[1]);
    std::string script{std::istreambuf_iterator<char>(file), std::istreambuf_iterator<char>()};
    const std::string hook = argc > 2 ? argv[2] : "";
    lua_State *L = luaL_newstate();
    luaL_openlibs(L);
    tracy::LuaRegister(L);
    tracy::LuaRemove(&script[0]);
    fputs(script.c_str(), stdout);
    if (!hook.empty())
        lua_sethook(L, hook == "hook" ? tracy::LuaHook : own_hook, LUA_MASKCALL | LUA_MASKRET, 0);
    int failed = 0;
    {
        ZoneScopedN("host");
        failed = luaL_loadbuffer(L, script.data(), script.size(), "@game.lua") || lua_pcall(L, 0, 0, 0);
    }
    if (failed)
        fprintf(stderr, "%s\n", lua_tostring(L, -1));
    failed |= hook == "chained" && (lua_gethook(L) != own_hook || own_hook_calls == 0);
    lua_close(L);
    return failed;
}
