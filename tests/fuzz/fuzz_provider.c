/* Any bytes as a provider file. One that is taken must generate for every back end. */
#include "fuzz.h"

#include "tracegen/generate.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    workspace w = {0};
    provider p;
    bytes out = {0};
    provider_parse(&w, source_add(&w, "p.tracepoints", (text){(const char *)data, size}), "p", size % 2, &p);
    format_remarks(&w, &out);
    if (!ztk_utf8_valid(bytes_text(&out)))
        abort();
    for (size_t i = 0; i < BACKEND_COUNT && w.errors == 0; i++)
        generate_header(&out, &p, backends[i]);
    ztk_bytes_free(&out);
    provider_free(&p);
    workspace_free(&w);
    return 0;
}
