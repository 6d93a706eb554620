#include "platform/tools/process.h"

#include "platform/tools/win32_tools.h"

#include <shellapi.h>

uint32_t usable_cores(void)
{
    DWORD_PTR allowed = 0;
    DWORD_PTR all = 0;
    GetProcessAffinityMask(GetCurrentProcess(), &allowed, &all);
    return allowed == all ? GetActiveProcessorCount(ALL_PROCESSOR_GROUPS) : (uint32_t)__builtin_popcountll(allowed);
}

bool terminal_is_ours(void)
{
    HANDLE console = handle_of(STDERR_FILENO);
    DWORD mode;
    return GetConsoleMode(console, &mode) && SetConsoleMode(console, mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
}

void leave_standard_streams(void)
{
    int null = open("NUL", O_RDWR);
    for (int fd = STDIN_FILENO; fd <= STDOUT_FILENO && null > STDERR_FILENO; fd++)
        dup2(null, fd);
    close(null);
}

void open_browser(const char *address)
{
    enum { SHOW_NORMALLY = 1 };
    const char *browser = getenv("BROWSER");
    bool chosen = browser && *browser;
    /* Loaded only now, since it brings in the whole desktop, which would slow every command's start. */
    __typeof__(ShellExecuteA) *execute =
        (__typeof__(execute))(void (*)(void))GetProcAddress(LoadLibraryA("shell32.dll"), "ShellExecuteA");
    if (execute)
        execute(NULL, "open", chosen ? browser : address, chosen ? address : NULL, NULL, SHOW_NORMALLY);
}

void survive_file_size_limit(void) {}

static atomic_int stop_signal;

/* Windows ends us when this returns from any but the two keys, and after a few seconds anyway. */
static BOOL WINAPI note_stop(DWORD event)
{
    bool key = event == CTRL_C_EVENT || event == CTRL_BREAK_EVENT;
    atomic_store(&stop_signal, key ? SIGINT : SIGTERM);
    if (!key)
        Sleep(INFINITE);
    return TRUE;
}

void hold_stop_signals(void)
{
    SetConsoleCtrlHandler(note_stop, TRUE);
}

int next_stop_signal(void)
{
    return atomic_exchange(&stop_signal, 0);
}

/* The C library resets a handler before it calls it. */
void on_first_interrupt(void (*handler)(int number))
{
    signal(SIGINT, handler);
}

void call_without_signals(void (*call)(void *context), void *context)
{
    call(context);
}
