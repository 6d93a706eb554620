#include "record/flight/snapshot.h"

#include "record/flight/kept_sites.h"
#include "trace/copier.h"
#include "trace/packing.h"

enum { METADATA_BLOCK_BYTES = 256 << 10 };

void shared_block_release(shared_block *block)
{
    if (atomic_fetch_sub(&block->holders, 1) == 1)
        free(block);
}

static void write_metadata(text records, trace_writer *out)
{
    scanner in = scanner_of(records);
    const char *start = in.at;
    for (meta_record record; ztk_meta_next(&in, &record);) {
        if (in.at - start >= METADATA_BLOCK_BYTES || !scanner_more(&in)) {
            trace_write_metadata(out, (text){start, (size_t)(in.at - start)});
            start = in.at;
        }
    }
}

typedef struct {
    text all;
    VEC(const char *) unwritten; /* by id, where its record starts; NULL once it has been chosen */
    bytes chosen;
} site_choice;

static bool is_unwritten(const site_choice *choice, uint64_t id)
{
    return id < choice->unwritten.count && choice->unwritten.items[id];
}

/* A base has to come before the sites that have it. */
static void choose_site(void *context, uint32_t id)
{
    site_choice *choice = context;
    for (uint64_t next = id; is_unwritten(choice, id);) {
        const char *start = choice->unwritten.items[next];
        scanner in = scanner_of((text){start, choice->all.size - (size_t)(start - choice->all.data)});
        meta_record record;
        ztk_meta_next(&in, &record);
        if (is_unwritten(choice, record.site.base)) {
            next = record.site.base;
        } else {
            bytes_add(&choice->chosen, (text){start, (size_t)(in.at - start)});
            choice->unwritten.items[next] = NULL;
            next = id;
        }
    }
}

/* Modules are named inside stacks. */
static void begin_choice(site_choice *choice, snapshot_sites which)
{
    scanner in = scanner_of(choice->all);
    const char *start = in.at;
    for (meta_record record; ztk_meta_next(&in, &record); start = in.at) {
        while (choice->unwritten.count <= record.id)
            *vec_add(&choice->unwritten) = NULL;
        choice->unwritten.items[record.id] = start;
        if (which == SITES_ALL || record.site.kind == SITE_MODULE || site_is_declaration(&record.site))
            choose_site(choice, record.id);
    }
}

static int by_serial(const void *a, const void *b)
{
    return COMPARE((*(shared_block *const *)a)->serial, (*(shared_block *const *)b)->serial);
}

static void write_beginning(const snapshot *s, const char *note, site_choice *choice, trace_writer *out)
{
    meta_record recording = {META_RECORDING, 0, .recording = s->recording};
    recording.recording.note = text_of(note);
    bytes fields = {0};
    bytes records = {0};
    ztk_meta_fields(&fields, &recording);
    ztk_meta_append(&records, META_RECORDING, 0, bytes_text(&fields));
    bytes_add(&records, bytes_text(&choice->chosen));
    bytes_add(&records, bytes_text(&s->metadata));
    write_metadata(bytes_text(&records), out);
    ztk_bytes_free(&fields);
    ztk_bytes_free(&records);
}

int snapshot_write(snapshot *s, const char *note, snapshot_sites which, trace_writer *out)
{
    site_choice choice = {.all = bytes_text(&s->sites)};
    begin_choice(&choice, which);
    write_beginning(s, note, &choice, out);
    vec_sort(&s->blocks, by_serial);
    unpacker u = {0};
    batch b = {0};
    bool whole = true;
    vec_each (shared_block *, each, &s->blocks) {
        const shared_block *block = *each;
        block_header header;
        memcpy(&header, block->data, sizeof header);
        if (!unpack_batch(&u, &header, block->data + sizeof header, &b)) {
            whole = false;
            continue;
        }
        choice.chosen.size = 0;
        each_site_of(&b, choose_site, &choice);
        write_metadata(bytes_text(&choice.chosen), out);
        trace_write_packed(out, &b, (text){block->data, block->size});
    }
    unpacker_free(&u);
    ztk_batch_free(&b);
    vec_free(&choice.unwritten);
    ztk_bytes_free(&choice.chosen);
    return trace_writer_end(out, whole ? TRACE_WHOLE_WITH_OPEN_ZONES : TRACE_CUT_SHORT);
}

void snapshot_free(snapshot *s)
{
    vec_each (shared_block *, block, &s->blocks)
        shared_block_release(*block);
    vec_free(&s->blocks);
    ztk_bytes_free(&s->metadata);
    ztk_bytes_free(&s->sites);
    free(s);
}
