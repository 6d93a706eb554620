#include "record/symbolizer.h"

#include "format/functions.h"
#include "platform/clock.h"
#include "platform/os.h"
#include "record/function_names.h"

#include <pthread.h>

/* Addresses past the limit are left for a reader to look up. */
enum { ADDRESS_LIMIT = 1 << 20, RECENT_STACKS = 16384, RECORDS_FULL_BYTES = 256 << 10 };

/* Unpacking the C library's debugging information takes a core for some 60 ms, which would change the waits of a short
 * run. So the system's libraries, which will still be there, are put off for this long after the first wait. */
#define PUT_OFF_NS MILLISECONDS(2000)

typedef struct {
    const site_record *module;
    code_address address;
} question;

typedef VEC(question) question_list;
typedef VEC(bytes) record_blocks;

struct symbolizer {
    stream_sink next;
    map modules, asked;
    arena texts;
    uint64_t recent_stacks[RECENT_STACKS]; /* hashes of those whose addresses have all been asked for */
    resolver *of_functions;                /* NULL until the first */
    intern_table inlined;
    os_thread thread;
    bool has_thread;
    question_list put_off;
    uint64_t put_off_until_ns; /* 0 until there is a wait */

    /* The thread's alone. */
    resolver *resolver;
    intern_table names;

    pthread_mutex_t lock; /* over the rest */
    pthread_cond_t changed;
    question_list questions;
    record_blocks answers;
    bool working, closing;
};

symbolizer *symbolizer_open(stream_sink next)
{
    symbolizer *n = NEW(symbolizer);
    n->next = next;
    pthread_mutex_init(&n->lock, NULL);
    pthread_cond_init(&n->changed, NULL);
    return n;
}

/* Answers those that are waiting. It is called with the lock, which it lets go of meanwhile. */
static void answer(symbolizer *n)
{
    question_list taken = n->questions;
    record_blocks found = {0};
    n->questions = (question_list){0};
    n->working = true;
    pthread_mutex_unlock(&n->lock);
    if (!n->resolver)
        n->resolver = resolver_open((symbol_search){0});
    vec_each (const question, q, &taken) {
        if (found.count == 0 || found.items[found.count - 1].size >= RECORDS_FULL_BYTES)
            *vec_add(&found) = (bytes){0};
        symbol_encode(&found.items[found.count - 1], &n->names, q->address,
                      resolve(n->resolver, q->module, address_offset(q->address)));
    }
    pthread_mutex_lock(&n->lock);
    vec_each (const bytes, block, &found)
        *vec_add(&n->answers) = *block;
    n->working = false;
    pthread_cond_broadcast(&n->changed);
    vec_free(&found);
    vec_free(&taken);
}

static void *run(void *context)
{
    symbolizer *n = context;
    pthread_mutex_lock(&n->lock);
    while (!n->closing) {
        if (n->questions.count > 0)
            answer(n);
        else
            pthread_cond_wait(&n->changed, &n->lock);
    }
    pthread_mutex_unlock(&n->lock);
    return NULL;
}

static bool is_put_off(const symbolizer *n, const site_record *module)
{
    const char *path = module->file.data;
    return ztk_os_monotonic_ns() < n->put_off_until_ns &&
           (strncmp(path, "/lib", 4) == 0 || strncmp(path, "/usr/lib", 8) == 0);
}

static void ask(symbolizer *n, code_address address)
{
    const site_record *module = map_find(&n->modules, address_module(address));
    if (!module || n->asked.count >= ADDRESS_LIMIT || map_get(&n->asked, address))
        return;
    map_set(&n->asked, address, 1);
    if (!n->has_thread)
        n->has_thread = ztk_os_thread_start(&n->thread, run, n) == 0;
    pthread_mutex_lock(&n->lock);
    question_list *list = is_put_off(n, module) ? &n->put_off : &n->questions;
    *vec_add(list) = (question){module, address};
    pthread_cond_broadcast(&n->changed);
    pthread_mutex_unlock(&n->lock);
}

static void look_through(symbolizer *n, const batch *b)
{
    scanner payloads = scanner_of(bytes_text(&b->payload));
    text last = {0};
    for (uint32_t i = 0; i < b->count && scanner_more(&payloads); i++) {
        event_kind kind = tag_kind(b->tags[i]);
        text payload = kind >= EVENT_FIRST_SIZED ? ztk_scan_sized(&payloads) : (text){0};
        if (!kind_has_stack(kind) || text_equal(payload, last))
            continue;
        last = payload;
        text stack = split_stacked(kind, payload).stack;
        uint64_t hash = ztk_hash(stack);
        if (n->recent_stacks[hash % RECENT_STACKS] == hash)
            continue;
        n->recent_stacks[hash % RECENT_STACKS] = hash;
        scanner in = scanner_of(stack);
        for (code_address address; next_address(&in, &address);)
            ask(n, address);
    }
}

static void add_events(void *context, const batch *b)
{
    symbolizer *n = context;
    if (n->modules.count > 0)
        look_through(n, b);
    n->next.events(n->next.context, b);
}

static bool is_unnamed_function(const meta_record *record)
{
    return record->kind == META_SITE && record->site.kind == SITE_PLAIN && record->site.color == FUNCTION_STYLE;
}

/* A site never changes, so these cannot wait for the thread. */
static void send_with_functions_named(symbolizer *n, text records)
{
    bytes named = {0};
    bytes fields = {0};
    bytes inlined = {0};
    char space[2 * TEXT_LIMIT];
    scanner in = scanner_of(records);
    if (!n->of_functions)
        n->of_functions = resolver_open((symbol_search){0});
    const char *start = in.at;
    for (meta_record record; ztk_meta_next(&in, &record); start = in.at) {
        if (!is_unnamed_function(&record)) {
            ztk_bytes_append(&named, start, (size_t)(in.at - start));
            continue;
        }
        site_record unnamed = record.site;
        record.site = name_function(n->of_functions, &unnamed, space);
        record.site.inlined = list_inlined(n->of_functions, &unnamed, &record.site, &n->inlined, &inlined);
        fields.size = 0;
        ztk_meta_fields(&fields, &record);
        ztk_meta_append(&named, META_SITE, record.id, bytes_text(&fields));
        if (named.size >= RECORDS_FULL_BYTES) {
            n->next.metadata(n->next.context, bytes_text(&named));
            named.size = 0;
        }
    }
    if (named.size > 0)
        n->next.metadata(n->next.context, bytes_text(&named));
    ztk_bytes_free(&named);
    ztk_bytes_free(&fields);
    ztk_bytes_free(&inlined);
}

static void add_metadata(void *context, text records)
{
    symbolizer *n = context;
    bool has_functions = false;
    scanner in = scanner_of(records);
    for (meta_record record; ztk_meta_next(&in, &record);) {
        has_functions |= is_unnamed_function(&record);
        if (record.kind == META_SITE && record.site.kind == SITE_WAIT && n->put_off_until_ns == 0)
            n->put_off_until_ns = ztk_os_monotonic_ns() + PUT_OFF_NS;
        if (record.kind != META_SITE || record.site.kind != SITE_MODULE || map_find(&n->modules, record.id))
            continue;
        site_record *module = NEW(site_record);
        *module = (site_record){.kind = SITE_MODULE,
                                .line = record.site.line,
                                .function = arena_copy(&n->texts, record.site.function),
                                .file = arena_copy(&n->texts, record.site.file)};
        map_put(&n->modules, record.id, module);
    }
    if (has_functions && !in.failed)
        send_with_functions_named(n, records);
    else
        n->next.metadata(n->next.context, records);
}

static void end_track(void *context, uint32_t track)
{
    const symbolizer *n = context;
    if (n->next.track_ended)
        n->next.track_ended(n->next.context, track);
}

stream_sink symbolizer_sink(symbolizer *n)
{
    return (stream_sink){add_metadata, add_events, end_track, n};
}

void symbolizer_flush(symbolizer *n, bool all)
{
    pthread_mutex_lock(&n->lock);
    if (n->put_off.count > 0 && (all || ztk_os_monotonic_ns() >= n->put_off_until_ns)) {
        vec_each (const question, q, &n->put_off)
            *vec_add(&n->questions) = *q;
        n->put_off.count = 0;
        pthread_cond_broadcast(&n->changed);
    }
    while (all && (n->questions.count > 0 || n->working)) {
        if (n->has_thread)
            pthread_cond_wait(&n->changed, &n->lock);
        else
            answer(n);
    }
    record_blocks found = n->answers;
    n->answers = (record_blocks){0};
    pthread_mutex_unlock(&n->lock);
    vec_each (bytes, block, &found) {
        n->next.metadata(n->next.context, bytes_text(block));
        ztk_bytes_free(block);
    }
    vec_free(&found);
}

void symbolizer_close(symbolizer *n)
{
    if (!n)
        return;
    pthread_mutex_lock(&n->lock);
    n->closing = true;
    pthread_cond_broadcast(&n->changed);
    pthread_mutex_unlock(&n->lock);
    if (n->has_thread)
        ztk_os_thread_join(n->thread);
    vec_each (bytes, block, &n->answers)
        ztk_bytes_free(block);
    map_each (entry, &n->modules)
        free(entry->value.pointer);
    vec_free(&n->answers);
    vec_free(&n->questions);
    vec_free(&n->put_off);
    map_free(&n->modules);
    map_free(&n->asked);
    arena_free(&n->texts);
    resolver_close(n->resolver);
    resolver_close(n->of_functions);
    ztk_intern_free(&n->names);
    ztk_intern_free(&n->inlined);
    pthread_cond_destroy(&n->changed);
    pthread_mutex_destroy(&n->lock);
    free(n);
}
