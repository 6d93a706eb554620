#include "tracegen/source.h"

#include "base/escape.h"
#include "base/text_file.h"

enum { SOURCE_LIMIT_BYTES = 256 << 20 };

const source_file *source_add(workspace *w, const char *path, text body)
{
    VEC(uint32_t) lines = {0};
    *vec_add(&lines) = 0;
    for (size_t i = 0; i < body.size; i++) {
        if (body.data[i] == '\n')
            *vec_add(&lines) = (uint32_t)i + 1;
    }
    source_file *file = NEW(source_file);
    *file = (source_file){arena_copy(&w->texts, text_of(path)).data, arena_copy(&w->texts, body), lines.items,
                          lines.count, w->files.count};
    *vec_add(&w->files) = file;
    return file;
}

const source_file *source_load(workspace *w, const char *path, error *e)
{
    bytes body = {0};
    int code = read_text_file(path, SOURCE_LIMIT_BYTES, &body);
    const source_file *file = code == 0 ? source_add(w, path, bytes_text(&body)) : NULL;
    ztk_bytes_free(&body);
    if (!file)
        fail(e, "cannot read %s: %s", path, strerror(code));
    return file;
}

uint32_t line_of(place at)
{
    uint32_t low = 0;
    for (uint32_t high = at.file->line_count; high - low > 1;) {
        uint32_t middle = low + (high - low) / 2;
        *(at.file->lines[middle] <= at.offset ? &low : &high) = middle;
    }
    return low + 1;
}

/* In characters, from 1. */
static uint32_t column_of(place at)
{
    uint32_t column = 1;
    for (uint32_t i = at.file->lines[line_of(at) - 1]; i < at.offset; i++)
        column += (at.file->body.data[i] & 0xC0) != 0x80;
    return column;
}

__attribute__((format(printf, 2, 0))) static text keep_vprintf(workspace *w, const char *format, va_list arguments)
{
    bytes made = {0};
    bytes_vprintf(&made, format, arguments);
    text kept = arena_copy(&w->texts, bytes_text(&made));
    ztk_bytes_free(&made);
    return kept;
}

text keep_printf(workspace *w, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text kept = keep_vprintf(w, format, arguments);
    va_end(arguments);
    return kept;
}

void remark_on(workspace *w, place at, bool is_error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    remark made = {at, is_error, w->remarks.count, keep_vprintf(w, format, arguments)};
    va_end(arguments);
    *vec_add(&w->remarks) = made;
    w->errors += is_error;
}

static int by_place(const void *left, const void *right)
{
    const remark *a = left;
    const remark *b = right;
    if (a->at.file != b->at.file)
        return COMPARE(a->at.file->number, b->at.file->number);
    return a->at.offset != b->at.offset ? COMPARE(a->at.offset, b->at.offset) : COMPARE(a->number, b->number);
}

void format_remarks(workspace *w, bytes *out)
{
    vec_sort(&w->remarks, by_place);
    vec_each (const remark, each, &w->remarks) {
        escape_terminal(out, text_of(each->at.file->path));
        bytes_printf(out, ":%u:%u: %s: ", line_of(each->at), column_of(each->at), each->is_error ? "error" : "warning");
        escape_terminal(out, each->message);
        bytes_add(out, text_of("\n"));
    }
}

void workspace_free(workspace *w)
{
    vec_each (source_file *, file, &w->files) {
        free((*file)->lines);
        free(*file);
    }
    vec_free(&w->files);
    vec_free(&w->remarks);
    arena_free(&w->texts);
}
