#include "tracegen/source.h"

#include "base/escape.h"

#include <errno.h>
#include <stdio.h>

enum { SOURCE_LIMIT_BYTES = 256 << 20 };

static uint32_t utf16_unit(text t, size_t at, bool big_endian)
{
    return at + 1 < t.size ? (uint32_t)((uint8_t)t.data[at + !big_endian] << 8 | (uint8_t)t.data[at + big_endian]) : 0;
}

static void add_utf16(bytes *out, text t, bool big_endian)
{
    static const uint8_t leads[] = {0, 0xC0, 0xE0, 0xF0};
    for (size_t at = 0; at + 1 < t.size; at += 2) {
        uint32_t code = utf16_unit(t, at, big_endian);
        uint32_t next = utf16_unit(t, at + 2, big_endian);
        if (code >> 10 == 0x36 && next >> 10 == 0x37) {
            code = 0x10000 + ((code & 0x3FF) << 10 | (next & 0x3FF));
            at += 2;
        }
        int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
        ztk_bytes_append(out, &(uint8_t){(uint8_t)(leads[more] | code >> 6 * more)}, 1);
        while (more-- > 0)
            ztk_bytes_append(out, &(uint8_t){(uint8_t)(0x80 | (code >> 6 * more & 0x3F))}, 1);
    }
}

static bool begins_with(text t, const char *start)
{
    return t.size >= strlen(start) && memcmp(t.data, start, strlen(start)) == 0;
}

const source_file *source_add(workspace *w, const char *path, text contents)
{
    bytes decoded = {0};
    if (begins_with(contents, "\xFF\xFE") || begins_with(contents, "\xFE\xFF")) {
        add_utf16(&decoded, contents, contents.data[0] == '\xFE');
        contents = bytes_text(&decoded);
    }
    bytes plain = {0};
    VEC(uint32_t) lines = {0};
    *vec_add(&lines) = 0;
    bytes_reserve(&plain, contents.size + 1);
    for (size_t i = begins_with(contents, "\xEF\xBB\xBF") ? 3 : 0; i < contents.size; i++) {
        char c = contents.data[i];
        if (c == '\r' && i + 1 < contents.size && contents.data[i + 1] == '\n')
            continue;
        plain.data[plain.size++] = (char)(c == '\r' ? '\n' : c);
        if (c == '\r' || c == '\n')
            *vec_add(&lines) = (uint32_t)plain.size;
    }
    source_file *file = NEW(source_file);
    *file = (source_file){arena_copy(&w->texts, text_of(path)).data, arena_copy(&w->texts, bytes_text(&plain)),
                          lines.items, lines.count, w->files.count};
    *vec_add(&w->files) = file;
    ztk_bytes_free(&plain);
    ztk_bytes_free(&decoded);
    return file;
}

const source_file *source_load(workspace *w, const char *path, error *e)
{
    FILE *in = fopen(path, "rb");
    int code = in ? 0 : errno;
    bytes contents = {0};
    while (in && code == 0 && !feof(in) && bytes_reserve(&contents, BUFSIZ)) {
        contents.size += fread(contents.data + contents.size, 1, BUFSIZ, in);
        if (ferror(in)) {
            code = errno;
            break;
        }
        code = contents.size > SOURCE_LIMIT_BYTES ? EFBIG : 0;
    }
    if (in)
        fclose(in);
    const source_file *file = code == 0 ? source_add(w, path, bytes_text(&contents)) : NULL;
    ztk_bytes_free(&contents);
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

void spell_remarks(workspace *w, bytes *out)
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
