/* The listener as a mailslot. */
#include "platform/clock.h"
#include "platform/os.h"
#include "platform/tools/win32_tools.h"
#include "record/session/host_portable.h"

enum { HIGH_RESOLUTION_TIMER = 2, NS_A_TIMER_STEP = 100 };

bool listener_open(listener *l, error *e)
{
    char path[128];
    snprintf(path, sizeof path, "%lu", GetCurrentProcessId());
    const char *name = listener_name(l, path);
    snprintf(path, sizeof path, "%s%s", RECORDER_MAILSLOT, name ? name : "");
    l->listener = name ? HandleToLong(CreateMailslotA(path, sizeof(handover), 0, NULL)) : -1;
    return l->listener != -1 || fail(e, "cannot open the recorder's mailslot: %s", strerror(errno_of(GetLastError())));
}

bool listener_next(listener *l, arrival *next)
{
    handover message;
    for (DWORD size; ReadFile(LongToHandle(l->listener), &message, sizeof message, &size, NULL);) {
        if (size == sizeof message && listener_admits(l, &message, next))
            return true;
    }
    return false;
}

/* Sleep takes up to 16 ms, in which a busy program would fill much of its pool. */
void listener_rest(listener *l, uint64_t rest_ns)
{
    (void)l;
    static HANDLE timer;
    if (!timer)
        timer = CreateWaitableTimerExW(NULL, NULL, HIGH_RESOLUTION_TIMER, TIMER_ALL_ACCESS);
    LARGE_INTEGER from_now = {.QuadPart = -(int64_t)(rest_ns / NS_A_TIMER_STEP)};
    if (rest_ns > 0 && !(SetWaitableTimer(timer, &from_now, 0, NULL, NULL, FALSE) &&
                         WaitForSingleObject(timer, INFINITE) == WAIT_OBJECT_0))
        ztk_os_nap(rest_ns);
}

void listener_close(listener *l)
{
    if (l->listener != -1)
        CloseHandle(LongToHandle(l->listener));
    l->listener = -1;
}
