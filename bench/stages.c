/* stages PROGRAM...: records a program into the file `trace`, and then prints the recorder's processor time for each
 * zone in nanoseconds: draining, compressing and indexing, which any number of cores can share, and all the rest, which
 * one does. The linker puts these functions in front of the recorder's own. */
#include "drain/drain.h"
#include "record/session/recorder.h"
#include "trace/index/summary.h"
#include "trace/packing.h"

#include <stdio.h>
#include <time.h>

enum { DRAINING, COMPRESSING, INDEXING, STAGES };
static _Atomic uint64_t spent_ns[STAGES];

static uint64_t used_ns(clockid_t clock)
{
    struct timespec t;
    clock_gettime(clock, &t);
    return (uint64_t)t.tv_sec * 1000000000 + (uint64_t)t.tv_nsec;
}

#define TIMED(stage, call) \
    uint64_t start_ns = used_ns(CLOCK_THREAD_CPUTIME_ID); \
    call; \
    spent_ns[stage] += used_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
__typeof__(ztk_read_common_records) __real_ztk_read_common_records, __wrap_ztk_read_common_records;
__typeof__(pack_batch_by_callees) __real_pack_batch_by_callees, __wrap_pack_batch_by_callees;
__typeof__(summarise_batch) __real_summarise_batch, __wrap_summarise_batch;

const uint64_t *__wrap_ztk_read_common_records(site_table sites, const struct recent_stack *stacks, thread_reader *r,
                                               const uint64_t *at, const uint64_t *end)
{
    TIMED(DRAINING, at = __real_ztk_read_common_records(sites, stacks, r, at, end));
    return at;
}

block_header __wrap_pack_batch_by_callees(packer *p, bytes *out, const batch *b, const callee_table *table,
                                          call_list *missed)
{
    TIMED(COMPRESSING, block_header header = __real_pack_batch_by_callees(p, out, b, table, missed));
    return header;
}

void __wrap_summarise_batch(summariser *tools, const batch *b, statistics *counted, batch_summary *out)
{
    TIMED(INDEXING, __real_summarise_batch(tools, b, counted, out));
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void ignore_progress(const trace_totals *so_far, uint64_t elapsed_ns)
{
    (void)so_far;
    (void)elapsed_ns;
}

static void print_notice(const char *format, ...)
{
    fprintf(stderr, "stages: the recorder gave a notice: %s\n", format);
}

int main(int argc, char **argv)
{
    if (argc < 2)
        return 2;
    static record_result result;
    observer tell = {.progress = ignore_progress, .notice = print_notice};
    record_program(&(record_options){.program = argv + 1, .path = "trace", .replace = true, .tell = &tell}, &result);
    uint64_t rest_ns = used_ns(CLOCK_PROCESS_CPUTIME_ID);
    for (size_t stage = 0; stage < STAGES; rest_ns -= spent_ns[stage++])
        printf("%.2f ", (double)spent_ns[stage] / (double)result.totals.zones);
    printf("%.2f\n", (double)rest_ns / (double)result.totals.zones);
    return result.failed || result.totals.lost > 0;
}
