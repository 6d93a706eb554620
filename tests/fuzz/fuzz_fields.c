/* Any bytes as a tracepoint's schema and payload, and as a block's planes. A byte 0xFF parts them. */
#include "fuzz.h"

#include "query/scan/tracepoints.h"
#include "trace/index/planes.h"

static text take_part(text *rest)
{
    const char *end = memchr(rest->data, 0xFF, rest->size);
    text part = {rest->data, end ? (size_t)(end - rest->data) : rest->size};
    *rest = end ? (text){end + 1, rest->size - part.size - 1} : text_of("");
    return part;
}

static void add_site(catalog *c, uint32_t id, site_record site)
{
    bytes fields = {0};
    bytes record = {0};
    ztk_meta_fields(&fields, &(meta_record){META_SITE, id, .site = site});
    ztk_meta_append(&record, META_SITE, id, bytes_text(&fields));
    if (!catalog_add(c, bytes_text(&record)))
        abort();
    ztk_bytes_free(&fields);
    ztk_bytes_free(&record);
}

static void format_all(text schema, text payload)
{
    catalog c = {0};
    tracepoint_book book = {0};
    add_site(&c, 1, (site_record){.kind = SITE_SCHEMA, .name = schema});
    add_site(&c, 2, (site_record){.kind = SITE_TRACEPOINT, .base = 1});
    const tracepoint *point = tracepoint_at(&book, &c, 2);
    event e = {.kind = EVENT_TRACEPOINT, .site = 2, .payload = payload};
    bytes json = {0};
    field_value value;
    for (field_reader reader = fields_of_event(point, &e); next_field(&reader, &value);)
        format_field_json(&json, &value);
    if (!ztk_utf8_valid(bytes_text(&json)))
        abort();
    format_fields(&json, point, &e);
    ztk_bytes_free(&json);
    tracepoint_book_free(&book);
    catalog_free(&c);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    text rest = size > 0 ? (text){(const char *)data, size} : text_of("");
    text schema = take_part(&rest);
    format_all(schema, rest);

    plane_space space = {0};
    columns body = {.count = EVENT_COLUMN_COUNT + 2};
    for (size_t i = COLUMN_PAYLOAD; i < body.count; i++)
        body.column[i] = take_part(&rest);
    join_planes(&space, &body);
    plane_space_free(&space);
    return 0;
}
