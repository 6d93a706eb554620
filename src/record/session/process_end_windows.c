/* A process that crashes exits with the code of its exception. A trace holds the signal that Linux has for the same. */
#include "record/session/process_end.h"

#include "base/signal_numbers.h"
#include "platform/tools/win32_tools.h"

/* From <ntstatus.h>. The C library's abort ends a process with the first. */
#define FAILED_FAST 0xC0000409
#define HEAP_CORRUPTION 0xC0000374
#define UNCAUGHT_CXX_EXCEPTION 0xE06D7363

static uint32_t signal_for(DWORD code)
{
    switch (code) {
    case STATUS_ACCESS_VIOLATION:
    case STATUS_STACK_OVERFLOW:
    case STATUS_GUARD_PAGE_VIOLATION:
        return LINUX_SIGSEGV;
    case STATUS_IN_PAGE_ERROR:
    case STATUS_DATATYPE_MISALIGNMENT:
        return LINUX_SIGBUS;
    case STATUS_ILLEGAL_INSTRUCTION:
    case STATUS_PRIVILEGED_INSTRUCTION:
        return LINUX_SIGILL;
    case STATUS_BREAKPOINT:
        return LINUX_SIGTRAP;
    case FAILED_FAST:
    case HEAP_CORRUPTION:
    case UNCAUGHT_CXX_EXCEPTION:
        return LINUX_SIGABRT;
    case STATUS_CONTROL_C_EXIT:
        return LINUX_SIGINT;
    default:
        return code >= STATUS_FLOAT_DENORMAL_OPERAND && code <= STATUS_INTEGER_OVERFLOW ? LINUX_SIGFPE : 0;
    }
}

process_end process_end_of(int wait_status)
{
    uint32_t number = signal_for((DWORD)wait_status);
    return (process_end){number ? ENDING_SIGNALLED : ENDING_EXITED, number ? number : (uint32_t)wait_status, false,
                         wait_status};
}

void die_as(process_end end)
{
    exit(end.wait_status);
}
