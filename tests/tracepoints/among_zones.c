/* Tracepoints of the native back end beside the rest of the client. */
#include "types_tracepoints.h"

#include <string.h>

static void nesting(void)
{
    {
        ZTK_ZONE("outer");
        ZTK_TRACE_SCOPE(step, 1);
        ZTK_ZONE("inner");
    }
    {
        ZTK_ZONE("careless");
        ZTK_TRACE(call_entry); /* and never its exit */
    }
    for (uint64_t fiber = 1; fiber <= 2; fiber++) {
        ZTK_FIBER_ENTER(fiber, "fiber");
        ZTK_TRACE(call_entry);
    }
    for (uint64_t fiber = 1; fiber <= 2; fiber++) {
        ZTK_FIBER_ENTER(fiber, "fiber");
        ZTK_TRACE(call_exit, (int)fiber);
    }
    ZTK_FIBER_LEAVE();
}

static bool record_to(const char *output, const char *patterns)
{
    ztk_options options = ZTK_OPTIONS_INIT;
    options.output = output;
    options.tracepoints = patterns;
    bool started = ztk_start(&options) == ZTK_OK;
    ZTK_TRACE(count, 1);
    ZTK_TRACE(keywords, 1, 2, 3, 4);
    return started;
}

/* A pair begins in one recording and ends in the next. */
static bool twice(void)
{
    ZTK_TRACE(count, 0);
    bool sound = record_to("first.ztk", "count,step");
    ZTK_TRACE_SCOPE(step, 1);
    sound &= ztk_stop() == ZTK_OK && !ZTK_TRACE_ENABLED(count);
    return sound && record_to("second.ztk", "-count");
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "twice") == 0)
        return !twice();
    nesting();
    return 0;
}
