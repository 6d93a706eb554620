#include "trace/catalog.h"

#include "base/paths.h"

/* Of sites that differ only in their folders. */
enum { MOST_NAMESAKES = 16 };

static const meta_record *find(const record_list *list, uint64_t id)
{
    uint64_t place = map_get(&list->places, id);
    return place ? &list->records.items[place - 1] : NULL;
}

const site_record *catalog_site(const catalog *c, uint32_t id)
{
    static const site_record unknown = {.name = LITERAL_TEXT("(unknown)"),
                                        .function = LITERAL_TEXT(""),
                                        .file = LITERAL_TEXT(""),
                                        .qualified = LITERAL_TEXT(""),
                                        .inlined = LITERAL_TEXT("")};
    const meta_record *record = find(&c->sites, id);
    return record ? &record->site : &unknown;
}

const track_record *catalog_track(const catalog *c, uint32_t id)
{
    static const track_record unknown = {.name = LITERAL_TEXT("(unknown)")};
    const meta_record *record = find(&c->tracks, id);
    return record ? &record->track : &unknown;
}

const process_record *catalog_process(const catalog *c, uint64_t id)
{
    static const process_record unknown = {.name = LITERAL_TEXT("(unknown)"),
                                           .host = LITERAL_TEXT(""),
                                           .info = LITERAL_TEXT(""),
                                           .processor = LITERAL_TEXT(""),
                                           .build = LITERAL_TEXT("")};
    const meta_record *record = find(&c->processes, id);
    return record ? &record->process : &unknown;
}

void first_tracks_of_processes(const catalog *c, map *out)
{
    for (uint32_t i = c->tracks.records.count; i-- > 0;) {
        if (c->tracks.records.items[i].id != 0)
            map_set(out, c->tracks.records.items[i].track.process, c->tracks.records.items[i].id);
    }
}

text catalog_processor(const catalog *c)
{
    vec_each (const meta_record, record, &c->processes.records) {
        if (record->process.processor.size > 0)
            return record->process.processor;
    }
    return text_of("");
}

static void put(record_list *list, const meta_record *record)
{
    uint64_t place = map_get(&list->places, record->id);
    if (place) {
        list->records.items[place - 1] = *record;
    } else {
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a list that has room has items */
        *vec_add(&list->records) = *record;
        map_set(&list->places, record->id, list->records.count);
    }
}

/* Records are often repeated with one field changed, and neighbours often share a file or a host. */
static text keep(catalog *c, text t, text likely_same)
{
    return likely_same.data && text_equal(t, likely_same) ? likely_same : arena_copy(&c->texts, t);
}

/* A header's sites come once for each way in which it was included. They all take the path of the first. */
static void share_file(catalog *c, meta_record *record)
{
    site_record *site = &record->site;
    if (site->line == 0 || site->kind == SITE_MODULE)
        return;
    uint64_t place = HASH_OF(ztk_hash(last_part_of_path(site->file)), ztk_hash(site->function), site->line);
    for (uint32_t tries = 0, other; tries < MOST_NAMESAKES; tries++, place++) {
        if ((other = (uint32_t)map_get(&c->sites_by_place, place)) == SITE_UNKNOWN) {
            map_set(&c->sites_by_place, place, record->id);
            return;
        }
        if (paths_may_be_one(site->file, catalog_site(c, other)->file)) {
            site->file = catalog_site(c, other)->file;
            return;
        }
    }
}

static void add_site(catalog *c, meta_record *record)
{
    site_record *site = &record->site;
    if (record->id == SITE_UNKNOWN || find(&c->sites, record->id))
        return;
    site->name = arena_copy(&c->texts, site->name);
    const meta_record *base = find(&c->sites, site->base);
    if (base) {
        *site = (site_record){site->kind,          site->base,      base->site.line,      base->site.color, site->name,
                              base->site.function, base->site.file, base->site.qualified, text_of("")};
    } else {
        const site_record *last = catalog_site(c, record->id - 1);
        site->base = SITE_UNKNOWN;
        site->function = keep(c, site->function, last->function);
        site->qualified = keep(c, site->qualified, site->qualified.size ? last->qualified : text_of(""));
        site->inlined = keep(c, site->inlined, text_of(""));
        site->file = keep(c, site->file, last->file);
        share_file(c, record);
    }
    put(&c->sites, record);
}

static void add_recording(catalog *c, recording_record recording)
{
    if (max_u64(max_u64(recording.start_ns, recording.start_wall_ns), max_u64(recording.from_ns, recording.end_ns)) >=
        TIME_LIMIT_NS)
        return;
    recording.note = keep(c, recording.note, c->recording.note);
    recording.labels = keep(c, recording.labels, c->recording.labels);
    c->recording = recording;
    c->has_recording = true;
}

bool catalog_add(catalog *c, text records)
{
    scanner in = scanner_of(records);
    for (meta_record record; ztk_meta_next(&in, &record);) {
        switch (record.kind) {
        case META_RECORDING:
            add_recording(c, record.recording);
            break;
        case META_PROCESS:
            c->unrecorded += record.process.unrecorded != 0;
            c->unrecorded -= catalog_process(c, record.id)->unrecorded != 0;
            record.process.name = keep(c, record.process.name, catalog_process(c, record.id)->name);
            record.process.host = keep(c, record.process.host, catalog_process(c, record.id - 1)->host);
            record.process.info = keep(c, record.process.info, catalog_process(c, record.id)->info);
            record.process.processor = keep(c, record.process.processor, catalog_process(c, record.id - 1)->processor);
            record.process.build = keep(c, record.process.build, catalog_process(c, record.id - 1)->build);
            put(&c->processes, &record);
            break;
        case META_TRACK:
            record.track.name = keep(c, record.track.name, catalog_track(c, record.id - 1)->name);
            put(&c->tracks, &record);
            break;
        case META_SITE:
            add_site(c, &record);
            break;
        case META_CHECKPOINT:
            record.checkpoint.unused = text_of("");
            *vec_add(&c->checkpoints) = record.checkpoint;
            break;
        case META_NAME:
        case META_SYMBOL:
            symbol_store_take(&c->symbols, &record);
            break;
        }
    }
    return !in.failed;
}

void catalog_free(catalog *c)
{
    record_list *lists[] = {&c->processes, &c->tracks, &c->sites};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        vec_free(&lists[i]->records);
        map_free(&lists[i]->places);
    }
    map_free(&c->sites_by_place);
    vec_free(&c->checkpoints);
    symbol_store_free(&c->symbols);
    arena_free(&c->texts);
}
