/* short_of_memory TRACE: asks for statistics with no memory to spare, and again with enough. Prints what it was told.
 */
#include <zonetick/trace.h>

#include <stdio.h>
#include <sys/resource.h>

static void ask(ztk_trace *trace)
{
    ztk_stats *stats = ztk_trace_stats(trace, ZTK_EVENT_ZONE, NULL);
    puts(stats ? "answered" : ztk_trace_error());
    ztk_stats_free(stats);
}

int main(int argc, char **argv)
{
    struct rlimit before;
    ztk_trace *trace = argc == 2 ? ztk_trace_open(argv[1]) : NULL;
    if (!trace || puts("opened") < 0 || getrlimit(RLIMIT_DATA, &before) != 0 ||
        setrlimit(RLIMIT_DATA, &(struct rlimit){1, before.rlim_max}) != 0)
        return 2;
    ask(trace);
    setrlimit(RLIMIT_DATA, &before);
    ask(trace);
    ztk_trace_close(trace);
    trace = ztk_trace_open(argv[1]);
    ask(trace);
    ztk_trace_close(trace);
    return 0;
}
