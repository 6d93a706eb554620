/* Windows: threads. What an event may call leaves GetLastError as it was, as the callers leave errno. */
#include "platform/clock.h"
#include "platform/win32.h"

#include <errno.h>

/* Threads have had names since Windows 10 1607. Looking a function up may need the loader's lock, so it is done once.
 */
static _Atomic any_function get_description, set_description;

static void find_description_functions(void)
{
    static _Atomic bool found;
    if (atomic_load(&found))
        return;
    atomic_store(&get_description, ztk_win32_function(L"kernelbase.dll", "GetThreadDescription"));
    atomic_store(&set_description, ztk_win32_function(L"kernelbase.dll", "SetThreadDescription"));
    atomic_store(&found, true);
}

/* ---- Starting and joining ----
 *
 * A thread needs the loader's lock to start and to end, and DllMain holds that. So DllMain has the system's pool start
 * the thread, and a join waits only for a function that has begun to return. */

typedef enum { TASK_WAITS, TASK_RUNS, TASK_CANCELLED } task_stage;

typedef struct {
    void *(*run)(void *);
    void *argument;
    HANDLE returned; /* an event */
    bool put_off;
    _Atomic uint32_t stage, thread_id;
    _Atomic uint32_t holders; /* the thread, and whoever joins it */
} thread_task;

static void release_task(thread_task *task)
{
    if (atomic_fetch_sub(&task->holders, 1) > 1)
        return;
    CloseHandle(task->returned);
    ztk_os_free(task);
}

static DWORD WINAPI run_task(void *context)
{
    thread_task *task = context;
    uint32_t stage = TASK_WAITS;
    atomic_store(&task->thread_id, GetCurrentThreadId());
    if (atomic_compare_exchange_strong(&task->stage, &stage, TASK_RUNS))
        task->run(task->argument);
    SetEvent(task->returned);
    release_task(task);
    return 0;
}

/* What needs the loader's lock is done first, so that the thread never waits for a DllMain that waits for it. */
static bool create_thread(thread_task *task)
{
    ztk_win32_watch_c_libraries();
    ztk_win32_prepare_sockets();
    HANDLE thread = CreateThread(NULL, 0, run_task, task, 0, NULL);
    return thread && CloseHandle(thread);
}

static void CALLBACK create_thread_later(PTP_CALLBACK_INSTANCE instance, void *task)
{
    (void)instance;
    static const char failure[] = "zonetick: cannot start a thread, so events will be lost\n";
    if (!create_thread(task))
        ztk_os_print_error(failure, sizeof failure - 1);
}

int ztk_os_thread_start(os_thread *thread, void *(*run)(void *), void *argument)
{
    thread_task *task = ztk_os_allocate(sizeof *task);
    if (!task)
        return ENOMEM;
    task->run = run;
    task->argument = argument;
    task->returned = CreateEventW(NULL, TRUE, FALSE, NULL);
    task->put_off = ztk_win32_holds_loader_lock();
    atomic_store(&task->holders, 2);
    *thread = (os_thread)task;
    ztk_win32_pin_module();
    find_description_functions();
    if (task->returned && (!task->put_off ? create_thread(task)
                                          : ztk_win32_threads_are_killed() ||
                                                TrySubmitThreadpoolCallback(create_thread_later, task, NULL)))
        return 0;
    int error = last_error();
    atomic_store(&task->holders, 1);
    release_task(task);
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

static thread_task *task_of(os_thread thread)
{
    return (thread_task *)thread; /* NOLINT(performance-no-int-to-ptr) */
}

void ztk_os_thread_join(os_thread thread)
{
    thread_task *task = task_of(thread);
    uint32_t stage = TASK_WAITS;
    bool cancelled = (task->put_off || ztk_win32_holds_loader_lock()) &&
                     atomic_compare_exchange_strong(&task->stage, &stage, TASK_CANCELLED);
    if (!cancelled && !ztk_win32_threads_are_killed())
        WaitForSingleObject(task->returned, INFINITE);
    release_task(task);
}

bool ztk_os_thread_is_self(os_thread thread)
{
    return atomic_load(&task_of(thread)->thread_id) == GetCurrentThreadId();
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

static bool read_description(HANDLE thread, char name[OS_THREAD_NAME_BYTES])
{
    find_description_functions();
    any_function get = atomic_load(&get_description);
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
    find_description_functions();
    any_function set = atomic_load(&set_description);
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
