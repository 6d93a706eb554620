/* Windows: modules, the loader's lock, and exit.
 *
 * ExitProcess kills the other threads, wherever they are, and only then runs a DLL's destructors. So the client has to
 * hear of the exit earlier, from the program's C library. */
#include "platform/win32.h"

#include <errno.h>
#include <stdlib.h>
#include <winternl.h>
#include <zonetick/detail/at_start.h>

typedef void exit_handler(void);

static exit_handler *_Atomic before_exit;
static _Atomic bool program_has_handler;

any_function ztk_win32_function(const wchar_t *library, const char *name)
{
    HMODULE module = GetModuleHandleW(library);
    return module ? (any_function)GetProcAddress(module, name) : NULL;
}

static HMODULE find_module(uintptr_t address, DWORD how)
{
    DWORD saved = GetLastError();
    HMODULE module = NULL;
    if (address)
        GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | how, (const void *)address, &module); /* NOLINT */
    SetLastError(saved);
    return module;
}

HMODULE ztk_win32_module_at(uintptr_t address)
{
    return find_module(address, GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT);
}

bool ztk_win32_pin_module(void)
{
    return find_module((uintptr_t)&before_exit, GET_MODULE_HANDLE_EX_FLAG_PIN) != GetModuleHandleW(NULL);
}

/* The field of the process's block that points to it, LoaderLock, is not documented, but has never moved. */
static const CRITICAL_SECTION *find_loader_lock(void)
{
    enum { LOADER_LOCK_OFFSET = sizeof(void *) == 8 ? 0x110 : 0xA0 };
    typedef LONG(NTAPI * query)(HANDLE, PROCESSINFOCLASS, void *, ULONG, ULONG *);
    query ask = (query)ztk_win32_function(L"ntdll.dll", "NtQueryInformationProcess");
    PROCESS_BASIC_INFORMATION process;
    if (!ask || ask(GetCurrentProcess(), ProcessBasicInformation, &process, sizeof process, NULL) != 0)
        return NULL;
    return *(const CRITICAL_SECTION *const *)((const char *)process.PebBaseAddress + LOADER_LOCK_OFFSET);
}

/* The documented AuxUlibIsDLLSynchronizationHeld is in a library that only Microsoft's SDK has. */
bool ztk_win32_holds_loader_lock(void)
{
    static const CRITICAL_SECTION *_Atomic known;
    if (!atomic_load(&known))
        atomic_store(&known, find_loader_lock());
    const CRITICAL_SECTION *lock = atomic_load(&known);
    return lock && (uintptr_t)lock->OwningThread == GetCurrentThreadId();
}

bool ztk_win32_threads_are_killed(void)
{
    any_function ask =
        ztk_win32_holds_loader_lock() ? ztk_win32_function(L"ntdll.dll", "RtlDllShutdownInProgress") : NULL;
    return ask && ((BOOLEAN(NTAPI *)(void))ask)();
}

/* ---- Exit ---- */

/* It comes after the program's own destructors, so every copy of the client waits for it. */
static void promise_program_handler(void)
{
    win32_anchor *anchor = atomic_load(&before_exit) ? ztk_win32_anchor(false) : NULL;
    if (anchor && atomic_load(&program_has_handler))
        anchor->program_has_handler = true;
}

static void at_exit_of_program(void)
{
    exit_handler *handler = atomic_load(&before_exit);
    if (handler)
        handler();
}

static void at_exit_of_c_library(void)
{
    const win32_anchor *anchor = ztk_win32_anchor(false);
    if (anchor && !anchor->program_has_handler)
        at_exit_of_program();
}

/* For a client that is linked into the program. */
DESTRUCTOR(destruct_in_program)
{
    if (atomic_load(&program_has_handler))
        at_exit_of_program();
}

/* For a client that is a DLL. The program's C library may be a static one, which only the program can reach. */
ztk_i_exit_handler *ztk_i_exit_handler_for(ztk_i_exit_handler *in_module)
{
    if (ztk_win32_module_at((uintptr_t)in_module) != GetModuleHandleW(NULL) ||
        atomic_exchange(&program_has_handler, true))
        return NULL;
    promise_program_handler();
    return at_exit_of_program;
}

/* A DLL's own atexit has a list of its own. This reaches the one that the library keeps for the program. */
static void register_with(HMODULE c_library)
{
    FARPROC registrar = c_library ? GetProcAddress(c_library, "_crt_atexit") : NULL;
    if (c_library && !registrar)
        registrar = GetProcAddress(c_library, "atexit");
    if (registrar)
        ((int (*)(exit_handler *))(any_function)registrar)(at_exit_of_c_library);
}

void ztk_win32_watch_c_libraries(void)
{
    static _Atomic bool done;
    if (!ztk_win32_pin_module() || atomic_exchange(&done, true))
        return;
    register_with(GetModuleHandleW(L"ucrtbase.dll"));
    register_with(GetModuleHandleW(L"ucrtbased.dll"));
    register_with(GetModuleHandleW(L"msvcrt.dll"));
}

void ztk_os_before_threads_are_killed(exit_handler *handler)
{
    atomic_store(&before_exit, handler);
    /* Inside DllMain, only the C library that this DLL imports is sure to be initialised. */
    if (ztk_win32_pin_module())
        register_with(ztk_win32_module_at((uintptr_t)_errno));
    else
        atomic_store(&program_has_handler, true);
    promise_program_handler();
}
