#include "record/perf/jit_names.h"

#include "platform/clock.h"
#include "platform/linux/recorder.h"
#include "platform/os.h"
#include "record/perf/perf_events.h"
#include "trace/symbol_store.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* The symbolizer numbers its names from 1. */
#define FIRST_NAME_ID (UINT32_C(1) << 31)
#define FILE_TIME_LAG_NS MILLISECONDS(100)

enum { BUCKET_SHIFT = 10, FUNCTION_LIMIT_BYTES = 64 << 20, UNNAMED_LIMIT = 1 << 20 };

typedef struct {
    uint64_t start, end;
    uint32_t name;
} jit_function;

/* The functions that reach into one stretch of addresses, oldest first. */
typedef VEC(jit_function) bucket;

struct jit_map {
    char paths[2][64]; /* as the process sees it, for one in a container; and as we do, for one that has ended */
    uid_t owner;
    uint64_t start_wall_ns, round;
    off_t read_bytes;
    intern_table names;
    map buckets;
    uint32_t anonymous_module;
    map unnamed;
};

jit_map *jit_map_open(uint32_t pid, uint64_t start_ns)
{
    jit_map *m = NEW(jit_map);
    char status[OS_PAGE_BYTES];
    snprintf(m->paths[0], sizeof m->paths[0], "/proc/%u/status", pid);
    bool alive = ztk_linux_read_file(m->paths[0], status, sizeof status);
    m->owner = alive ? (uid_t)status_number(status, "Uid") : getuid();
    snprintf(m->paths[0], sizeof m->paths[0], "/proc/%u/root/tmp/perf-%u.map", pid,
             alive ? innermost_id(status, pid) : pid);
    snprintf(m->paths[1], sizeof m->paths[1], "/tmp/perf-%u.map", pid);
    m->start_wall_ns = start_ns ? ztk_os_wall_ns() - (ztk_os_monotonic_ns() - start_ns) - FILE_TIME_LAG_NS : 0;
    m->round = UINT64_MAX;
    return m;
}

static void add_function(jit_map *m, jit_function added)
{
    for (uint64_t key = added.start >> BUCKET_SHIFT; key <= (added.end - 1) >> BUCKET_SHIFT; key++) {
        bucket *b = map_find(&m->buckets, key);
        if (!b)
            map_put(&m->buckets, key, b = NEW(bucket));
        /* Code that it overlaps has been freed. */
        uint32_t kept = 0;
        for (uint32_t i = 0; i < b->count; i++) {
            if (b->items[i].end <= added.start || b->items[i].start >= added.end)
                b->items[kept++] = b->items[i];
        }
        b->count = kept;
        *vec_add(b) = added;
    }
}

/* START SIZE NAME, with the numbers in hexadecimal. */
static void add_line(jit_map *m, char *line)
{
    uint64_t start = strtoull(line, &line, 16);
    uint64_t size = strtoull(line, &line, 16);
    text name = {line + strspn(line, " \t"), 0};
    name.size = (size_t)min_u64(strcspn(name.data, "\r\n"), TEXT_LIMIT);
    if (size > 0 && size <= FUNCTION_LIMIT_BYTES && start + size > start && name.data > line && name.size > 0)
        add_function(m, (jit_function){start, start + size, ztk_intern(&m->names, name)});
}

/* Anyone may write in /tmp, so only a plain file of the process's user, or of ours, is believed. */
static FILE *open_file(const jit_map *m, struct stat *status)
{
    int fd = -1;
    for (size_t i = 0; i < COUNT_OF(m->paths) && fd < 0; i++)
        fd = open(m->paths[i], O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);
    bool sound = fd >= 0 && fstat(fd, status) == 0 && S_ISREG(status->st_mode) &&
                 (status->st_uid == m->owner || status->st_uid == getuid()) &&
                 (uint64_t)status->st_mtim.tv_sec * NS_PER_S + (uint64_t)status->st_mtim.tv_nsec >= m->start_wall_ns;
    FILE *file = sound ? fdopen(fd, "r") : NULL;
    if (!file && fd >= 0)
        close(fd);
    return file;
}

static void read_new_lines(jit_map *m)
{
    struct stat status;
    FILE *file = open_file(m, &status);
    if (!file)
        return;
    if (status.st_size < m->read_bytes)
        m->read_bytes = 0;
    fseeko(file, m->read_bytes, SEEK_SET);
    char *line = NULL;
    size_t capacity = 0;
    for (ssize_t size; (size = getline(&line, &capacity, file)) > 0 && line[size - 1] == '\n'; m->read_bytes += size)
        add_line(m, line);
    free(line);
    fclose(file);
}

static void describe_symbol(stream *out, code_address address, uint32_t number)
{
    char frame[3 * VARINT_MAX_BYTES];
    const char *end = put_varint(put_varint(put_varint(frame, FIRST_NAME_ID + number), 0), 0);
    symbol_record named = {address_offset(address), SYMBOL_NAMED, {frame, (size_t)(end - frame)}};
    ztk_stream_describe(out, &(meta_record){META_SYMBOL, address_module(address), .symbol = named});
}

static uint32_t module_named(stream *out, const char *name, const char *path)
{
    return ztk_stream_site(out, &(site_record){.kind = SITE_MODULE,
                                               .line = MODULE_MADE_AT_RUN_TIME,
                                               .name = text_of(name),
                                               .function = text_of(""),
                                               .file = text_of(path)});
}

static uint32_t enter_name(jit_book *book, stream *out, text name)
{
    uint32_t count = book->names.count;
    uint32_t number = ztk_intern(&book->names, name);
    if (number > count) {
        book->module = module_named(out, "[jit]", "[jit]");
        ztk_stream_describe(out, &(meta_record){META_NAME, FIRST_NAME_ID + number, .name = {name}});
        describe_symbol(out, address_of(book->module, number), number);
    }
    return number;
}

/* The number in the book of the function at the address, or 0. */
static uint32_t name_number(const jit_map *m, jit_book *book, stream *out, uint64_t address)
{
    const bucket *b = map_find(&m->buckets, address >> BUCKET_SHIFT);
    for (uint32_t i = 0; b && i < b->count; i++) {
        if (address >= b->items[i].start && address < b->items[i].end)
            return enter_name(book, out, ztk_intern_key(&m->names, b->items[i].name));
    }
    return 0;
}

code_address jit_map_place(jit_map *m, jit_book *book, stream *out, uint64_t address)
{
    if (m->round != book->round)
        read_new_lines(m);
    m->round = book->round;
    uint32_t number = name_number(m, book, out, address);
    if (number != 0)
        return address_of(book->module, number);
    if (m->anonymous_module == SITE_UNKNOWN)
        m->anonymous_module = module_named(out, ANONYMOUS_NAME, m->paths[1]);
    if (m->unnamed.count < UNNAMED_LIMIT)
        map_set(&m->unnamed, address, 1);
    return address_of(m->anonymous_module, address);
}

void jit_map_close(jit_map *m, jit_book *book, stream *out)
{
    if (!m)
        return;
    m->read_bytes = 0;
    if (m->unnamed.count > 0)
        read_new_lines(m);
    map_each (entry, &m->unnamed) {
        uint32_t number = name_number(m, book, out, entry->key);
        if (number != 0)
            describe_symbol(out, address_of(m->anonymous_module, entry->key), number);
    }
    map_each (entry, &m->buckets) {
        vec_free((bucket *)entry->value.pointer);
        free(entry->value.pointer);
    }
    map_free(&m->buckets);
    map_free(&m->unnamed);
    ztk_intern_free(&m->names);
    free(m);
}

bool is_python_stub(const jit_book *book, code_address address)
{
    if (book->module == SITE_UNKNOWN || address_module(address) != book->module)
        return false;
    text name = ztk_intern_key(&book->names, (uint32_t)address_offset(address));
    return name.size > 4 && memcmp(name.data, "py::", 4) == 0;
}
