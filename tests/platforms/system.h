/* The little that the portable program needs of a system. */
#ifndef TESTS_PLATFORMS_SYSTEM_H
#define TESTS_PLATFORMS_SYSTEM_H

#include <errno.h>
#include <stdlib.h>
#include <string.h>

typedef void task(void);

#ifdef _WIN32

#include <windows.h>

typedef HANDLE thread;

static DWORD WINAPI run_task(void *function)
{
    (*(task **)function)();
    return 0;
}

static thread start(task **function)
{
    return CreateThread(NULL, 0, run_task, function, 0, NULL);
}

static void join(thread started)
{
    WaitForSingleObject(started, INFINITE);
    CloseHandle(started);
}

static void sleep_ms(unsigned ms)
{
    Sleep(ms);
}

static task *load(const char *path)
{
    return (task *)GetProcAddress(LoadLibraryA(path), "plugin_work");
}

static task *described(const char *name)
{
    return (task *)GetProcAddress(GetModuleHandleA("kernelbase.dll"), name);
}

static int system_calls_thread_cafe(void)
{
    wchar_t *name = NULL;
    ((HRESULT(WINAPI *)(HANDLE, wchar_t **))described("GetThreadDescription"))(GetCurrentThread(), &name);
    return name && wcscmp(name, L"caf\xE9") == 0;
}

static void tell_system_a_name(void)
{
    ((HRESULT(WINAPI *)(HANDLE, const wchar_t *))described("SetThreadDescription"))(GetCurrentThread(),
                                                                                    L"by the system");
}

static void die(void)
{
    TerminateProcess(GetCurrentProcess(), 9);
}

#define SET_ERRORS(code) (errno = (code), SetLastError(code))
#define ERRORS_ARE(code) (GetLastError() == (code) && errno == (code))

#else

#include <dlfcn.h>
#include <pthread.h>
#include <time.h>
#include <unistd.h>

typedef pthread_t thread;

static void *run_task(void *function)
{
    (*(task **)function)();
    return NULL;
}

static thread start(task **function)
{
    thread started;
    if (pthread_create(&started, NULL, run_task, (void *)function) != 0)
        abort();
    return started;
}

static void join(thread started)
{
    pthread_join(started, NULL);
}

static void sleep_ms(unsigned ms)
{
    nanosleep(&(struct timespec){0, (long)ms * 1000000}, NULL);
}

static task *load(const char *path)
{
    void *symbol = dlsym(dlopen(path, RTLD_NOW), "plugin_work");
    task *function;
    memcpy((void *)&function, (void *)&symbol, sizeof function);
    return function;
}

static int system_calls_thread_cafe(void)
{
    char name[64];
    return pthread_getname_np(pthread_self(), name, sizeof name) == 0 && strcmp(name, "caf\xC3\xA9") == 0;
}

static void tell_system_a_name(void)
{
#ifdef __APPLE__
    pthread_setname_np("by the system");
#else
    pthread_setname_np(pthread_self(), "by the system");
#endif
}

static void die(void)
{
    _exit(9);
}

#define SET_ERRORS(code) (errno = (code))
#define ERRORS_ARE(code) (errno == (code))

#endif
#endif
