#include "record/attach/attach.h"

bool find_running_process(uint64_t pid, char name[PROCESS_NAME_BYTES], error *e)
{
    (void)pid;
    name[0] = '\0';
    return fail(e, "--pid works only on Linux. Start the program with ZONETICK_LISTEN, and use `zonetick capture`");
}

void record_running_process(const record_options *options, record_result *result)
{
    (void)options;
    *result = (record_result){.failed = true};
}
