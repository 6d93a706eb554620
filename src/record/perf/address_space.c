#include "record/perf/address_space.h"

#include "platform/clock.h"
#include "symbols/locate.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct mapped_code {
    uint64_t start, end;
    uint64_t file_start; /* where the file's first byte would be */
    uint64_t inode, seen_wall_ns;
    bool anonymous;
    uint32_t file; /* in the book: its identity and its path, each with a NUL */

    /* These two are worked out at its first use. */
    uint32_t module;
    uint64_t bias;
} mapped_code;

/* The place of the first mapping that ends after the address. */
static uint32_t place_of(const address_space *a, uint64_t address)
{
    uint32_t place = 0;
    for (uint32_t end = a->mappings.count; place < end;) {
        uint32_t middle = place + (end - place) / 2;
        if (a->mappings.items[middle].end <= address)
            place = middle + 1;
        else
            end = middle;
    }
    return place;
}

static void replace_overlapped(address_space *a, mapped_code added)
{
    uint32_t first = place_of(a, added.start);
    uint32_t end = first;
    while (end < a->mappings.count && a->mappings.items[end].start < added.end)
        end++;
    mapped_code pieces[3];
    uint32_t count = 0;
    if (first < end && a->mappings.items[first].start < added.start) {
        pieces[count] = a->mappings.items[first];
        pieces[count++].end = added.start;
    }
    pieces[count++] = added;
    if (first < end && a->mappings.items[end - 1].end > added.end) {
        pieces[count] = a->mappings.items[end - 1];
        pieces[count++].start = added.end;
    }
    vec_reserve(&a->mappings, (size_t)a->mappings.count + count);
    memmove(a->mappings.items + first + count, a->mappings.items + end, (a->mappings.count - end) * sizeof added);
    memcpy(a->mappings.items + first, pieces, count * sizeof added);
    a->mappings.count += count - (end - first);
}

/* Whether it is memory, and no file of code. */
static bool is_anonymous(const char *path)
{
    static const char *const starts[] = {"//anon",  "[anon",     "[heap",         "[stack",
                                         "/memfd:", "/dev/zero", "/anon_hugepage"};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        if (strncmp(path, starts[i], strlen(starts[i])) == 0)
            return true;
    }
    return !*path;
}

void address_space_add(address_space *a, module_book *book, const file_mapping *mapping)
{
    bytes key = {0};
    bytes_printf(&key, "%s%c%s%c", mapping->identity, 0, mapping->path, 0);
    if (mapping->start < mapping->end)
        replace_overlapped(a, (mapped_code){mapping->start, mapping->end, mapping->start - mapping->file_offset,
                                            mapping->inode, ztk_os_wall_ns(), is_anonymous(mapping->path),
                                            ztk_intern(&book->files, bytes_text(&key)), 0, 0});
    ztk_bytes_free(&key);
}

void address_space_copy(address_space *to, const address_space *from)
{
    to->mappings.count = 0;
    vec_each (const mapped_code, code, &from->mappings)
        *vec_add(&to->mappings) = *code;
}

/* START-END PERMISSIONS OFFSET DEVICE INODE PATH */
static bool parse_code_mapping(char *line, file_mapping *mapping)
{
    char *at;
    *mapping = (file_mapping){.start = strtoull(line, &at, 16)};
    mapping->end = *at == '-' ? strtoull(at + 1, &at, 16) : 0;
    if (strlen(at) < sizeof " rwxp" || at[3] != 'x')
        return false;
    mapping->file_offset = strtoull(at + 5, &at, 16);
    at += strspn(at, " ");
    mapping->inode = strtoull(at + strcspn(at, " "), &at, 10);
    at[strcspn(at, "\n")] = '\0';
    mapping->path = at + strspn(at, " ");
    return true;
}

/* A file that has been deleted or rebuilt since it was mapped keeps its path. The program's own can still be opened,
 * for the identity by which a copy of it is found. */
static void recall_deleted(char *path, uint32_t thread_id, file_mapping *mapping)
{
    static const char mark[] = " (deleted)";
    size_t size = strlen(path);
    if (size < sizeof mark || strcmp(path + size - strlen(mark), mark) != 0)
        return;
    path[size - strlen(mark)] = '\0';
    char program[40];
    snprintf(program, sizeof program, "/proc/%u/exe", thread_id);
    elf_file f;
    if (elf_file_open(&f, program) && f.inode == mapping->inode)
        memcpy(mapping->identity, f.identity, sizeof mapping->identity);
    elf_file_close(&f);
}

void address_space_read(address_space *a, module_book *book, uint32_t thread_id)
{
    char path[40];
    snprintf(path, sizeof path, "/proc/%u/maps", thread_id);
    a->mappings.count = 0;
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    char *line = NULL;
    file_mapping mapping;
    for (size_t capacity = 0; getline(&line, &capacity, file) > 0;) {
        if (!parse_code_mapping(line, &mapping))
            continue;
        recall_deleted(line + (mapping.path - line), thread_id, &mapping);
        address_space_add(a, book, &mapping);
    }
    free(line);
    fclose(file);
}

static bool is_what_was_mapped(const elf_file *f, const mapped_code *code, const char *identity, const char *path)
{
    if (*identity)
        return strcmp(f->identity, identity) == 0;
    /* A 32-bit process has another vdso than ours. */
    if (strcmp(path, VDSO_NAME) == 0)
        return (code->start > UINT32_MAX) == (sizeof(void *) > 4);
    return f->inode == code->inode && f->modified_wall_ns <= code->seen_wall_ns;
}

/* A file that has been deleted, or lies in a container, may still be reached through its process. The last of these
 * ways is open only to root. */
static bool open_mapped(elf_file *f, uint32_t pid, const mapped_code *code, const char *identity, const char *path)
{
    bytes ways = {0};
    bytes_printf(&ways, "%s%c/proc/%u/root%s%c/proc/%u/exe%c", path, 0, pid, path, 0, pid, 0);
    bytes_printf(&ways, "/proc/%u/map_files/%" PRIx64 "-%" PRIx64 "%c", pid, code->start, code->end, 0);
    const char *way = ways.data;
    const char *end = way + (*path == '/' ? ways.size : 1);
    for (; way < end && !(elf_file_open(f, way) && is_what_was_mapped(f, code, identity, path)); way += strlen(way) + 1)
        elf_file_close(f);
    if (f->elf && way != ways.data)
        keep_module_file(f);
    ztk_bytes_free(&ways);
    return f->elf != NULL;
}

static void identify(module_book *book, uint32_t pid, mapped_code *code, uint64_t address)
{
    const char *identity = ztk_intern_key(&book->files, code->file).data;
    const char *path = identity + strlen(identity) + 1;
    site_record site = {.kind = SITE_MODULE,
                        .line = MODULE_FILE_OFFSETS,
                        .name = text_of(ztk_module_name(path)),
                        .function = text_of(identity),
                        .file = text_of(path)};
    code->bias = code->file_start;
    elf_file f = {0};
    uint64_t linked;
    if (open_mapped(&f, pid, code, identity, path)) {
        site.function = text_of(f.identity);
        if (elf_file_address(&f, address - code->file_start, &linked)) {
            site.line = 0;
            code->bias = address - linked;
        }
    }
    code->module = ztk_stream_site(book->stream, &site);
    if (site.line == 0 && code->module != SITE_UNKNOWN)
        frame_rules_adopt(&book->rules, code->module, &f);
    elf_file_close(&f);
}

code_address address_space_place(address_space *a, module_book *book, uint64_t address)
{
    uint32_t index = place_of(a, address);
    if (index == a->mappings.count || a->mappings.items[index].start > address)
        return 0;
    mapped_code *code = &a->mappings.items[index];
    if (code->anonymous && !a->jit)
        a->jit = jit_map_open(a->pid, a->start_ns);
    if (code->anonymous)
        return jit_map_place(a->jit, &book->jit, book->stream, address);
    if (code->module == SITE_UNKNOWN)
        identify(book, a->pid, code, address);
    return address_of(code->module, address - code->bias);
}

void address_space_close(address_space *a, module_book *book)
{
    jit_map_close(a->jit, &book->jit, book->stream);
    a->jit = NULL;
    vec_free(&a->mappings);
}

void module_book_free(module_book *book)
{
    ztk_intern_free(&book->files);
    ztk_intern_free(&book->jit.names);
    frame_rules_free(&book->rules);
}
