/* Any bytes as Chrome's JSON. What is imported must be sound, and must keep its zones through an export and back. */
#include "fuzz.h"

#include "convert/export/formats.h"
#include "convert/import/import.h"

#include <unistd.h>

/* Takes the input over. The trace's descriptor, or -1. */
static int import(int in, import_report *report, trace_totals *totals)
{
    int out = file_in_memory(text_of(""));
    trace_writer *w = trace_writer_open(out, USUAL_INDEX_SHAPE);
    error e;
    lseek(in, 0, SEEK_SET);
    bool done = import_chrome(in, "input", &(import_options){.sort_bytes = 2048}, w, report, &e);
    *totals = trace_writer_totals(w);
    trace_writer_free(w);
    close(in);
    if (!done)
        close(out);
    return done ? out : -1;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    import_report report;
    trace_totals first;
    int fd = import(file_in_memory((text){(const char *)data, size}), &report, &first);
    if (fd < 0)
        return 0;
    if (report.complete)
        expect_sound_trace(dup(fd));
    error e;
    trace *t = trace_open_descriptor(fd, "imported", &e);
    int json = file_in_memory(text_of(""));
    if (!t || export_chrome(&(export_job){t, &EVERYTHING, .fd = json}) != 0 || t->file.damage.count > 0)
        abort();
    /* Times count from the first event once they are exported, and may then be too far from 0. */
    bool fits = t->end_ns - t->start_ns < TIME_LIMIT_NS / 2;
    trace_close(t);

    trace_totals second;
    fd = import(json, &report, &second);
    if (fd < 0 || report.changes[REPAIR_JSON] + report.changes[SKIP_UNREADABLE] > 0 ||
        (fits && (second.zones != first.zones || second.unfinished != first.unfinished)))
        abort();
    close(fd);
    return 0;
}
