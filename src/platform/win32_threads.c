/* Windows: threads. What an event may call leaves GetLastError as it was, as the callers leave errno. */
#include "platform/clock.h"
#include "platform/win32.h"

#include <errno.h>

typedef struct {
    void *(*run)(void *);
    void *argument;
} thread_task;

static DWORD WINAPI run_task(void *context)
{
    thread_task task = *(thread_task *)context;
    HeapFree(GetProcessHeap(), 0, context);
    task.run(task.argument);
    return 0;
}

int ztk_os_thread_start(os_thread *thread, void *(*run)(void *), void *argument)
{
    thread_task *task = HeapAlloc(GetProcessHeap(), 0, sizeof *task);
    if (!task)
        return ENOMEM;
    *task = (thread_task){run, argument};
    /* An unloading DLL holds the loader's lock, without which the thread could not end. */
    ztk_win32_pin_module();
    HANDLE started = CreateThread(NULL, 0, run_task, task, 0, NULL);
    int error = started ? 0 : last_error();
    if (!started)
        HeapFree(GetProcessHeap(), 0, task);
    *thread = (os_thread)started;
    return error;
}

int ztk_os_small_thread_start(os_thread *thread, void *(*run)(void *), void *argument)
{
    return ztk_os_thread_start(thread, run, argument);
}

bool ztk_os_fork_needs_one_thread(void)
{
    return false;
}

static HANDLE handle_of_thread(os_thread thread)
{
    return (HANDLE)thread; /* NOLINT(performance-no-int-to-ptr) */
}

void ztk_os_thread_join(os_thread thread)
{
    WaitForSingleObject(handle_of_thread(thread), INFINITE);
    CloseHandle(handle_of_thread(thread));
}

bool ztk_os_thread_is_self(os_thread thread)
{
    return GetThreadId(handle_of_thread(thread)) == GetCurrentThreadId();
}

/* ---- Keys. Fiber-local storage has destructors, but would take the end of a fiber for that of its thread. ---- */

static void (*_Atomic exit_function)(void *);
static DWORD exit_function_key;

static void NTAPI on_thread_change(void *module, DWORD reason, void *unused)
{
    (void)module, (void)unused;
    void (*function)(void *) = atomic_load(&exit_function);
    void *value = reason == DLL_THREAD_DETACH && function ? TlsGetValue(exit_function_key) : NULL;
    if (value)
        function(value);
}

/* Sorted before the C library's own entry, .CRT$XLD, which frees the thread's variables. */
IN_SECTION(".CRT$XLB", PIMAGE_TLS_CALLBACK, ztk_thread_change_entry) = on_thread_change;

int ztk_os_key_create(os_key *key, void (*at_thread_exit)(void *))
{
    DWORD made = TlsAlloc();
    if (made == TLS_OUT_OF_INDEXES)
        return EAGAIN;
    if (at_thread_exit) {
        exit_function_key = made;
        atomic_store(&exit_function, at_thread_exit);
    }
    *key = made;
    return 0;
}

void ztk_os_key_delete(os_key key)
{
    if (key == exit_function_key)
        atomic_store(&exit_function, NULL);
    TlsFree((DWORD)key);
}

void *ztk_os_key_get(os_key key)
{
    DWORD saved = GetLastError();
    void *value = TlsGetValue((DWORD)key);
    SetLastError(saved);
    return value;
}

void ztk_os_key_set(os_key key, void *value)
{
    TlsSetValue((DWORD)key, value);
}

/* ---- Who a thread is ---- */

uint32_t ztk_os_thread_id(void)
{
    return GetCurrentThreadId();
}

bool ztk_os_thread_gone(uint32_t thread_id)
{
    DWORD saved = GetLastError();
    HANDLE thread = OpenThread(SYNCHRONIZE, FALSE, thread_id);
    bool gone = thread ? WaitForSingleObject(thread, 0) == WAIT_OBJECT_0 : GetLastError() == ERROR_INVALID_PARAMETER;
    if (thread)
        CloseHandle(thread);
    SetLastError(saved);
    return gone;
}

/* Threads have had names since Windows 10 1607. */
static bool read_description(HANDLE thread, char name[OS_THREAD_NAME_BYTES])
{
    any_function get = ztk_win32_function(L"kernelbase.dll", "GetThreadDescription");
    wchar_t *description = NULL;
    name[0] = '\0';
    if (get && SUCCEEDED(((HRESULT(WINAPI *)(HANDLE, wchar_t **))get)(thread, &description))) {
        ztk_win32_copy_name(name, OS_THREAD_NAME_BYTES, description);
        LocalFree(description);
    }
    return name[0] != '\0';
}

void ztk_os_own_thread_name(char name[OS_THREAD_NAME_BYTES])
{
    DWORD saved = GetLastError();
    if (!read_description(GetCurrentThread(), name))
        ztk_os_process_name(name, OS_THREAD_NAME_BYTES);
    SetLastError(saved);
}

void ztk_os_name_own_thread(const char *name)
{
    DWORD saved = GetLastError();
    any_function set = ztk_win32_function(L"kernelbase.dll", "SetThreadDescription");
    char cut[OS_THREAD_NAME_BYTES];
    wchar_t wide[OS_THREAD_NAME_BYTES];
    copy_name(cut, sizeof cut, name);
    if (set && to_wide(cut, wide, OS_THREAD_NAME_BYTES))
        ((HRESULT(WINAPI *)(HANDLE, const wchar_t *))set)(GetCurrentThread(), wide);
    SetLastError(saved);
}

bool ztk_os_thread_name(uint32_t process_id, uint32_t thread_id, char name[OS_THREAD_NAME_BYTES])
{
    HANDLE thread = OpenThread(THREAD_QUERY_LIMITED_INFORMATION, FALSE, thread_id);
    if (!thread)
        return false;
    bool named = GetProcessIdOfThread(thread) == process_id && read_description(thread, name);
    CloseHandle(thread);
    return named;
}

bool ztk_os_on_signal_stack(void)
{
    return false;
}

bool ztk_os_last_thread(void)
{
    return false;
}

/* ---- Waiting ---- */

void ztk_os_nap(uint64_t duration_ns)
{
    Sleep((DWORD)((duration_ns + NS_PER_MS - 1) / NS_PER_MS));
}

void ztk_os_wait(_Atomic uint32_t *word, uint32_t expected, uint64_t timeout_ns)
{
    if (atomic_load(word) == expected)
        ztk_os_nap(timeout_ns);
}

void ztk_os_wake(_Atomic uint32_t *word)
{
    (void)word;
}

int ztk_os_cancel_hold(void)
{
    return 0;
}

void ztk_os_cancel_restore(int held)
{
    (void)held;
}
