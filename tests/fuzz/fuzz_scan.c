/* Any bytes as a source file. What the scanner makes of it without an error, `gen --lenient` must take. */
#include "fuzz.h"

#include "tracegen/provider.h"
#include "tracegen/scan.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    workspace w = {0};
    bytes made = {0};
    /* With no folders, no include is followed. */
    scan_request request = {.provider = "p", .definitions = text_of("#define ONE 1\n")};
    const source_file *file = source_add(&w, "a.cpp", (text){(const char *)data, size});
    *vec_add(&request.sources) = file;
    scan_sources(&w, &request, &made);
    if (w.errors == 0) {
        provider p;
        provider_parse(&w, source_add(&w, "p.tracepoints", bytes_text(&made)), "p", true, &p);
        if (w.errors > 0)
            abort();
        provider_free(&p);
    }
    format_remarks(&w, &made);
    ztk_bytes_free(&made);
    vec_free(&request.sources);
    workspace_free(&w);
    return 0;
}
