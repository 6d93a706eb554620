/* Start-up code for programs and DLLs of MSVC's ABI, since no package has Microsoft's. Like that, it runs the functions
 * of the sections .CRT$XC* and no others. With STATIC_RUNTIME a program keeps its own handlers of exit, as under /MT.
 * Without, ucrtbase.dll keeps them, as under /MD. A DLL always keeps its own, and runs them as it is detached. */
#include <corecrt_startup.h>
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>

#pragma comment(lib, "ucrtbase")
#pragma comment(lib, "kernel32")
#pragma comment(lib, "ntdll")

typedef void step(void);

#pragma section(".CRT$XCA", read)
#pragma section(".CRT$XCZ", read)
#pragma section(".CRT$XLA", read)
#pragma section(".CRT$XLZ", read)
#pragma section(".tls", read, write)
#pragma section(".tls$ZZZ", read, write)
__declspec(allocate(".CRT$XCA")) step *const first_constructor = NULL;
__declspec(allocate(".CRT$XCZ")) step *const last_constructor = NULL;
__declspec(allocate(".CRT$XLA")) const PIMAGE_TLS_CALLBACK first_callback = NULL;
__declspec(allocate(".CRT$XLZ")) const PIMAGE_TLS_CALLBACK last_callback = NULL;
__declspec(allocate(".tls")) char _tls_start = 0;
__declspec(allocate(".tls$ZZZ")) char _tls_end = 0;
ULONG _tls_index;
int _fltused;
const IMAGE_TLS_DIRECTORY _tls_used = {(ULONG_PTR)&_tls_start, (ULONG_PTR)&_tls_end, (ULONG_PTR)&_tls_index,
                                       (ULONG_PTR)(&first_callback + 1)};

/* A DLL has none. */
__attribute__((weak)) int main(int argc, char **argv)
{
    return 0;
}

static step *handlers[64];
static size_t handler_count;
static BOOL keeps_handlers = STATIC_RUNTIME;

int atexit(step *handler)
{
    if (!keeps_handlers)
        return _crt_atexit(handler);
    handlers[handler_count++] = handler;
    return 0;
}

static void construct(void)
{
    for (step *const *volatile at = &first_constructor; at < &last_constructor; at++) {
        if (*at)
            (*at)();
    }
}

static void destruct(void)
{
    while (handler_count > 0)
        handlers[--handler_count]();
}

void mainCRTStartup(void)
{
    _configure_narrow_argv(_crt_argv_unexpanded_arguments);
    _initialize_narrow_environment();
    construct();
    int status = main(__argc, __argv);
    if (!keeps_handlers)
        exit(status);
    destruct();
    fflush(NULL);
    ExitProcess((UINT)status);
}

BOOL WINAPI _DllMainCRTStartup(HINSTANCE module, DWORD reason, void *unused)
{
    keeps_handlers = TRUE;
    if (reason == DLL_PROCESS_ATTACH)
        construct();
    else if (reason == DLL_PROCESS_DETACH)
        destruct();
    return TRUE;
}
