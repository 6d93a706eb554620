/* A DLL that scenes.c loads. */
#include <stdlib.h>
#include <zonetick.h>

static volatile int calls;

static void at_detach(void)
{
    ZTK_BEGIN(zone, "at detach");
    ZTK_END(zone);
}

__declspec(dllexport) void library_work(void)
{
    atexit(at_detach);
    ZTK_THREAD_NAME("worker");
    ZTK_BEGIN(zone, "library");
    ZTK_END(zone);
}

__declspec(dllexport) void library_call(void (*function)(void))
{
    function();
    calls++;
}
