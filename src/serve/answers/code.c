/* Answers with source and machine code. They take a site or a function, and never a path, so that only what the trace
 * names can be asked for. */
#include "query/timeline/listing.h"
#include "serve/request.h"

enum { LINES_BEFORE = 4, LINES_AFTER = 30, LONGEST_LINE_BYTES = 400, MOST_LINES = 5000 };

/* Null if the file may not be shown. */
static void reply_source(page_request *r, const char *key, text path, uint64_t from_line, uint64_t to_line)
{
    source_file file = {0};
    if (!source_read(r->roots, path, &file)) {
        json_put(&r->json, key, NO_CELL);
        ztk_bytes_free(&file.content);
        return;
    }
    uint64_t first = max_u64(from_line, LINES_BEFORE + 1) - LINES_BEFORE;
    uint64_t recorded_ns = r->trace->catalog.recording.start_wall_ns;
    json_open(&r->json, key, JSON("first", first),
              JSON("newer", (bool)(recorded_ns > 0 && file.modified_wall_ns > recorded_ns)));
    json_begin_array(&r->json, "lines");
    text rest = bytes_text(&file.content);
    for (uint64_t line = 1; rest.size > 0 && line <= min_u64(to_line, first + MOST_LINES); line++) {
        const char *end = memchr(rest.data, '\n', rest.size);
        size_t size = end ? (size_t)(end - rest.data) : rest.size;
        if (line >= first)
            json_put(&r->json, NULL, TEXT_CELL(((text){rest.data, (size_t)min_u64(size, LONGEST_LINE_BYTES)})));
        size += end != NULL;
        rest = (text){rest.data + size, rest.size - size};
    }
    json_end(&r->json);
    json_end(&r->json);
    ztk_bytes_free(&file.content);
}

void answer_source(page_request *r)
{
    const site_record *site = catalog_site(&r->trace->catalog, (uint32_t)request_number(r, "site", SITE_LIMIT - 1));
    if (!r->status)
        reply_source(r, NULL, site->file, site->line, site->line + LINES_AFTER);
}

/* A function's lines may lie in several files, and come sorted by file. */
static void reply_files(page_request *r, const code_listing *listing)
{
    json_writer *j = &r->json;
    const listed_line *lines = listing->lines.items;
    json_begin_array(j, "files");
    for (uint32_t first = 0, end = 0; first < listing->lines.count; first = end) {
        json_open(j, NULL, JSON("file", lines[first].file));
        json_begin_array(j, "lines");
        for (; end < listing->lines.count && text_equal(lines[end].file, lines[first].file); end++)
            json_object(j, NULL, JSON("line", lines[end].line), JSON("self", lines[end].samples.self),
                        JSON("total", lines[end].samples.total));
        json_end(j);
        reply_source(r, "source", lines[first].file, lines[first].line, lines[end - 1].line + LINES_BEFORE);
        json_end(j);
    }
    json_end(j);
}

void answer_code(page_request *r)
{
    code_scope scope = request_code_scope(r);
    if (r->status)
        return;
    code_listing listing;
    listing_query(r->trace, &scope, request_text(r, "function"), request_text(r, "module"), &listing);
    json_writer *j = &r->json;
    json_open(j, NULL, JSON("all", listing.profile.samples), JSON("self", listing.samples.self),
              JSON("total", listing.samples.total), JSON("unlisted", listing.why_unlisted.message));
    reply_files(r, &listing);
    json_begin_array(j, "instructions");
    vec_each (const listed_instruction, each, &listing.instructions) {
        json_object(j, NULL, JSON("address", each->address), JSON("text", each->words), JSON("host", each->host),
                    JSON("inlined", each->inlined), JSON("file", each->file), JSON("line", each->line),
                    JSON("self", each->samples.self), JSON("total", each->samples.total));
    }
    json_end(j);
    reply_sample_omissions(r, &scope.range, &listing.profile, false);
    json_end(j);
    listing_free(&listing);
}
