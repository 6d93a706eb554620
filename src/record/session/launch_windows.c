/* The program on Windows. It runs in a job, which holds all its descendants. There is one program at a time. */
#include "platform/clock.h"
#include "platform/tools/process.h"
#include "platform/tools/win32_tools.h"
#include "record/session/host_portable.h"
#include "record/session/limited.h"

enum { MOST_CONSOLE_PROCESSES = 1024, KILLED_STATUS = 137 };

static struct {
    target target;
    HANDLE job, program; /* the second is NULL once it has ended */
    stop_request stop;
} launched;

/* Ctrl-C reaches the processes of our console. Where we have none, nothing can be told. */
bool host_shares_group(pid_t pid)
{
    DWORD ids[MOST_CONSOLE_PROCESSES];
    DWORD count = GetConsoleProcessList(ids, COUNT_OF(ids));
    bool shares = count == 0 || count > COUNT_OF(ids);
    for (DWORD i = 0; i < count && !shares; i++)
        shares = ids[i] == pid;
    return shares;
}

bool launcher_snapshot_asked(void)
{
    return false;
}

void launcher_note_arrival(pid_t pid)
{
    (void)pid;
}

static bool next_ended(target *t, pid_t *pid, process_end *end)
{
    DWORD code;
    if (launched.program && WaitForSingleObject(launched.program, 0) == WAIT_OBJECT_0 &&
        GetExitCodeProcess(launched.program, &code)) {
        CloseHandle(launched.program);
        launched.program = NULL;
        *pid = t->pid;
        *end = process_end_of((int)code);
        return true;
    }
    JOBOBJECT_BASIC_ACCOUNTING_INFORMATION job = {0};
    QueryInformationJobObject(launched.job, JobObjectBasicAccountingInformation, &job, sizeof job, NULL);
    t->has_children = launched.program || job.ActiveProcesses > 0;
    return false;
}

static stop_request last_stop_request(target *t)
{
    int number = next_stop_signal();
    if (number == 0)
        return launched.stop;
    launched.stop = (stop_request){number, true, number == SIGINT, launched.stop.number != 0 && !launched.program};
    /* A program with only windows never hears of Ctrl-C. It ends as one would that did and had no handler. */
    if (launched.program && !host_shares_group(t->pid))
        TerminateProcess(launched.program, STATUS_CONTROL_C_EXIT);
    return launched.stop;
}

/* Our own command line from the program's name on, as it was typed: each program splits that by its own rules. */
static wchar_t *command_line_of(char *const *program)
{
    int own_words = __argc;
    while (*program++)
        own_words--;
    const wchar_t *at = GetCommandLineW();
    for (; own_words > 0; own_words--) {
        for (bool quoted = false; *at && (quoted || !wcschr(L" \t", *at)); at++) {
            size_t backslashes = wcsspn(at, L"\\");
            if (backslashes > 0)
                at += backslashes - (at[backslashes] != L'"' || backslashes % 2 == 0);
            else if (*at == L'"')
                quoted = !quoted;
        }
        at += wcsspn(at, L" \t");
    }
    return _wcsdup(at);
}

static HANDLE inheritable(int fd)
{
    SetHandleInformation(handle_of(fd), HANDLE_FLAG_INHERIT, HANDLE_FLAG_INHERIT);
    return handle_of(fd);
}

/* NULL if it was there already. */
static HANDLE if_new(HANDLE made)
{
    if (!made || GetLastError() != ERROR_ALREADY_EXISTS)
        return made;
    CloseHandle(made);
    return NULL;
}

/* With its notice, as platform/portable_recorder.h describes. The handles last as long as the process. */
static HANDLE make_job(void)
{
    CreateEventA(NULL, TRUE, FALSE, RECORDERS_EVENT);
    for (int number = 0; number < RECORDER_NUMBERS; number++) {
        char name[64];
        snprintf(name, sizeof name, RECORDER_JOB_FORMAT, number);
        HANDLE job = if_new(CreateJobObjectA(NULL, name));
        if (!job)
            continue;
        snprintf(name, sizeof name, RECORDER_SECTION_FORMAT, number);
        HANDLE section =
            if_new(CreateFileMappingA(INVALID_HANDLE_VALUE, NULL, PAGE_READWRITE, 0, sizeof(recorder_notice), name));
        recorder_notice *notice = section ? MapViewOfFile(section, FILE_MAP_WRITE, 0, 0, sizeof *notice) : NULL;
        if (notice) {
            notice->start_ns = ztk_os_monotonic_ns();
            GetEnvironmentVariableA(RECORDER_VARIABLE, notice->variable, sizeof notice->variable);
            return job;
        }
        CloseHandle(job);
    }
    return CreateJobObjectW(NULL, NULL);
}

target *launch_program(const record_options *options, host *h, int *launch_error)
{
    (void)h;
    hold_stop_signals();
    STARTUPINFOW start = {.cb = sizeof start,
                          .dwFlags = STARTF_USESTDHANDLES,
                          .hStdInput = inheritable(STDIN_FILENO),
                          .hStdOutput = inheritable(STDOUT_FILENO),
                          .hStdError = inheritable(STDERR_FILENO)};
    PROCESS_INFORMATION made;
    wchar_t *line = command_line_of(options->program);
    bool started = CreateProcessW(NULL, line, NULL, NULL, TRUE, CREATE_SUSPENDED, NULL, NULL, &start, &made);
    *launch_error = started ? 0 : errno_of(GetLastError());
    free(line);
    if (!started)
        return NULL;
    /* So that a process which asks to leave its job can, as it could without us. */
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_BREAKAWAY_OK};
    launched.job = make_job();
    SetInformationJobObject(launched.job, JobObjectExtendedLimitInformation, &limits, sizeof limits);
    AssignProcessToJobObject(launched.job, made.hProcess);
    ResumeThread(made.hThread);
    CloseHandle(made.hThread);
    launched.program = made.hProcess;
    launched.target = (target){.pid = made.dwProcessId,
                               .next_ended = next_ended,
                               .stop_request = last_stop_request,
                               .close = last_stop_request};
    return &launched.target;
}

void spare_present_children(void) {}

void kill_descendants(void)
{
    TerminateJobObject(launched.job, KILLED_STATUS);
    if (launched.program)
        TerminateProcess(launched.program, KILLED_STATUS);
}
