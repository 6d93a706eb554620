/* render [FRAMES [PICTURE.ppm [SCRIPT]]] draws frames with OpenGL and no window, as a Lua script directs. Its trace has
 * zones in C, in Lua and on the GPU:
 *
 *   zonetick record -o t.ztk -- render
 *   zonetick stats t.ztk --of gpu */
#include "canvas.h"

#include <zonetick/lua.h>
#include <zonetick/opengl.h>

#include <EGL/egl.h>
#include <lualib.h>
#include <stdio.h>
#include <stdlib.h>

static ztk_gl *gpu;

static void check_three(lua_State *L, int first, float out[3])
{
    for (int i = 0; i < 3; i++)
        out[i] = (float)luaL_checknumber(L, first + i);
}

/* draw.clear(red, green, blue) */
static int draw_clear(lua_State *L)
{
    float color[3];
    check_three(L, 1, color);
    canvas_clear(color);
    return 0;
}

/* draw.disc(x, y, radius, red, green, blue) */
static int draw_disc(lua_State *L)
{
    float place[3];
    float color[3];
    check_three(L, 1, place);
    check_three(L, 4, color);
    canvas_disc(place, color);
    return 0;
}

/* An error must not leave a C zone by longjmp, so it is caught here and raised again outside. */
static int call_in_pass(lua_State *L, const char *name, size_t size)
{
    ZTK_ZONE_DYNAMIC(name, size);
    ZTK_GL_ZONE_DYNAMIC(gpu, name, size);
    return lua_pcall(L, 0, 0, 0);
}

/* draw.pass(name, function) */
static int draw_pass(lua_State *L)
{
    size_t size;
    const char *name = luaL_checklstring(L, 1, &size);
    lua_settop(L, 2);
    return call_in_pass(L, name, size) ? lua_error(L) : 0;
}

static lua_State *open_lua(void)
{
    static const luaL_Reg functions[] = {{"clear", draw_clear}, {"disc", draw_disc}, {"pass", draw_pass}};
    lua_State *L = luaL_newstate();
    luaL_openlibs(L);
    ztk_lua_register(L);
    lua_newtable(L);
    for (size_t i = 0; i < sizeof functions / sizeof *functions; i++) {
        lua_pushcfunction(L, functions[i].func);
        lua_setfield(L, -2, functions[i].name);
    }
    lua_setglobal(L, "draw");
    return L;
}

static bool run_frame(lua_State *L, long number)
{
    ZTK_FUNCTION();
    ZTK_GL_ZONE_COLOR(gpu, "whole frame", ZTK_COLOR_STEEL_BLUE);
    lua_getglobal(L, "on_frame");
    lua_pushinteger(L, number);
    return lua_pcall(L, 1, 0, 0) == 0;
}

int main(int argc, char **argv)
{
    char *rest = "";
    long frames = argc > 1 ? strtol(argv[1], &rest, 10) : 300;
    if (*rest || frames < 1 || argc > 4) {
        fprintf(stderr, "usage: render [FRAMES [PICTURE.ppm [SCRIPT]]]\n");
        return 2;
    }
    if (!canvas_open()) {
        fprintf(stderr, "render: EGL has no OpenGL 3.3 without a window; Mesa has one\n");
        return 1;
    }
    gpu = ztk_gl_create(eglGetProcAddress, NULL, 0);
    lua_State *L = open_lua();
    bool sound = luaL_dofile(L, argc > 3 ? argv[3] : DEFAULT_SCRIPT) == 0;
    ZTK_FRAME(); /* start-up ends, and the first frame begins */
    for (long number = 1; sound && number <= frames; number++) {
        sound = run_frame(L, number);
        canvas_present();
        ztk_gl_collect(gpu);
        ZTK_FRAME();
    }
    if (!sound) {
        fprintf(stderr, "render: %s\n", lua_isstring(L, -1) ? lua_tostring(L, -1) : "the script failed");
    } else if (argc > 2 && !canvas_save(argv[2])) {
        perror(argv[2]);
        sound = false;
    }
    lua_close(L);
    ztk_gl_destroy(gpu);
    canvas_close();
    return !sound;
}
