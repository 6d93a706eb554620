#include "tracegen/scan.h"

#include "tracegen/provider.h"

typedef struct {
    size_t start; /* in the provider file */
    place mark;
} origin;

typedef struct {
    workspace *w;
    bytes *out;
    VEC(origin) origins;
} assembly;

uint32_t source_index(const scanned *found, const source_file *file)
{
    uint32_t index = 0;
    while (found->request->sources.items[index] != file)
        index++;
    return index;
}

static bool is_c_source(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && strcmp(dot, ".c") == 0;
}

/* What the provider's prefix includes is seen from every source, as it will be by the compiler. */
const enum_finder *finder_for(const scanned *found, uint32_t index)
{
    const scan_request *request = found->request;
    const source_file *file = request->sources.items[index];
    workspace *w = found->w;
    enum_finder *f = &found->finders[index];
    if (f->pp.w)
        return f;
    bytes prefix = {0};
    vec_each (const scanned_part, each, &found->prefixes)
        bytes_add(&prefix, each->lines);
    f->pp = (preprocessor){.w = w, .folders = request->folders, .is_cpp = !is_c_source(file->path)};
    enum_finder_read(f, source_add(w, DEFINITIONS_PATH, request->definitions));
    enum_finder_read(f, file);
    enum_finder_read(f, source_add(w, file->path, bytes_text(&prefix)));
    ztk_bytes_free(&prefix);
    return f;
}

/* A header that several sources share may be given more than once, and a function be marked where it is declared too.
 */
static void put_parts(assembly *a, const part_list *parts, const char *before)
{
    intern_table names = {0};
    VEC(const scanned_part *) firsts = {0};
    vec_each (const scanned_part, part, parts) {
        uint32_t id = ztk_intern(&names, part->name);
        const scanned_part *first = firsts.items && id <= firsts.count ? firsts.items[id - 1] : NULL;
        if (first && !text_equal(first->lines, part->lines))
            error_at(a->w, part->at, "%.*s is declared otherwise at %s:%u", SPELT(part->name), first->at.file->path,
                     line_of(first->at));
        if (first)
            continue;
        *vec_add(&firsts) = part;
        *vec_add(&a->origins) = (origin){a->out->size, part->at};
        bytes_add(a->out, text_of(before));
        bytes_add(a->out, part->lines);
    }
    ztk_intern_free(&names);
    vec_free(&firsts);
}

/* What `gen` would refuse is better told here, at the mark. What it would only warn of is left to it. */
static void check(assembly *a)
{
    workspace own = {0};
    provider p;
    provider_parse(&own, source_add(&own, "", bytes_text(a->out)), "scanned", true, &p);
    vec_each (const remark, each, &own.remarks) {
        uint32_t i = a->origins.count;
        while (each->is_error && i > 1 && a->origins.items[i - 1].start > each->at.offset)
            i--;
        if (each->is_error && i > 0)
            error_at(a->w, a->origins.items[i - 1].mark, "%.*s", SPELT(each->message));
    }
    provider_free(&p);
    workspace_free(&own);
}

uint32_t scan_sources(workspace *w, const scan_request *request, bytes *out)
{
    scanned found = {.w = w, .request = request};
    vec_each (const source_file *, file, &request->sources)
        scan_marks(&found, *file);
    part_list enumerations = {0};
    found.finders = ztk_heap_zeroed((request->sources.count + 1) * sizeof *found.finders);
    resolve_metadata(&found, &enumerations);
    qualify_types(&found, &enumerations);
    for (uint32_t i = 0; i < request->sources.count; i++)
        enum_finder_free(&found.finders[i]);
    free(found.finders);

    assembly a = {.w = w, .out = out};
    bytes_add(out, text_of(SCANNED_FILE_MARK ", from marks in the sources. Do not edit.\n"));
    bytes_add(out, text_of(found.prefixes.count > 0 ? "\n{\n" : ""));
    put_parts(&a, &found.prefixes, "");
    bytes_add(out, text_of(found.prefixes.count > 0 ? "}\n" : ""));
    put_parts(&a, &enumerations, "\n");
    bytes_add(out, text_of(found.points.count > 0 ? "\n" : ""));
    put_parts(&a, &found.points, "");
    check(&a);

    uint32_t marks = found.prefixes.count + found.metadata.count + found.points.count;
    vec_free(&a.origins);
    vec_free(&enumerations);
    vec_free(&found.prefixes);
    vec_free(&found.metadata);
    vec_free(&found.points);
    vec_free(&found.imports);
    return marks;
}
