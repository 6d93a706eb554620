/* A process that crashes exits with the code of its exception. A trace holds the signal that Linux has for the same. */
#include "record/session/process_end.h"

#include "base/signal_numbers.h"
#include "platform/tools/win32_tools.h"

/* From <ntstatus.h>. The system's errors, such as a fail-fast or a corrupt heap, all begin alike. */
#define SYSTEM_ERRORS 0xC000
#define INVALID_IMAGE_FORMAT 0xC000007B
#define FATAL_APP_EXIT 0x40000015
#define UNCAUGHT_CXX_EXCEPTION 0xE06D7363

const char *load_failure(process_end end)
{
    switch ((DWORD)end.wait_status) {
    case STATUS_DLL_NOT_FOUND:
        return "a DLL that it needs is neither beside it nor on PATH";
    case STATUS_ORDINAL_NOT_FOUND:
    case STATUS_ENTRYPOINT_NOT_FOUND:
        return "a DLL that it needs lacks a function, and may be another version";
    case STATUS_DLL_INIT_FAILED:
        return "a DLL that it needs failed to start";
    case INVALID_IMAGE_FORMAT:
        return "a DLL that it needs is damaged, or is for another processor";
    default:
        return NULL;
    }
}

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
    case FATAL_APP_EXIT:
    case UNCAUGHT_CXX_EXCEPTION:
        return LINUX_SIGABRT;
    case STATUS_CONTROL_C_EXIT:
        return LINUX_SIGINT;
    case STATUS_FLOAT_MULTIPLE_FAULTS:
    case STATUS_FLOAT_MULTIPLE_TRAPS:
        return LINUX_SIGFPE;
    default:
        if (code >= STATUS_FLOAT_DENORMAL_OPERAND && code <= STATUS_INTEGER_OVERFLOW)
            return LINUX_SIGFPE;
        return HIWORD(code) == SYSTEM_ERRORS ? LINUX_SIGABRT : 0;
    }
}

process_end process_end_of(int wait_status)
{
    uint32_t number = load_failure((process_end){.wait_status = wait_status}) ? 0 : signal_for((DWORD)wait_status);
    return (process_end){number ? ENDING_SIGNALLED : ENDING_EXITED, number ? number : (uint32_t)wait_status, false,
                         wait_status};
}

void die_as(process_end end)
{
    exit(end.wait_status);
}
