#include "trace/catalog.h"

static const meta_record *find(const record_list *list, uint64_t id)
{
    uint64_t place = map_get(&list->places, id);
    return place ? &list->records.items[place - 1] : NULL;
}

const site_record *catalog_site(const catalog *c, uint32_t id)
{
    static const site_record unknown = {
        .name = LITERAL_TEXT("(unknown)"), .function = LITERAL_TEXT(""), .file = LITERAL_TEXT("")};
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
    static const process_record unknown = {
        .name = LITERAL_TEXT("(unknown)"), .host = LITERAL_TEXT(""), .info = LITERAL_TEXT("")};
    const meta_record *record = find(&c->processes, id);
    return record ? &record->process : &unknown;
}

static void put(record_list *list, const meta_record *record)
{
    uint64_t place = map_get(&list->places, record->id);
    if (place) {
        list->records.items[place - 1] = *record;
    } else {
        *vec_add(&list->records) = *record;
        map_set(&list->places, record->id, list->records.count);
    }
}

/* Records are often repeated with one field changed, and neighbours often share a file or a host. */
static text keep(catalog *c, text t, text likely_same)
{
    return likely_same.data && text_equal(t, likely_same) ? likely_same : arena_copy(&c->texts, t);
}

static void add_site(catalog *c, meta_record *record)
{
    site_record *site = &record->site;
    if (record->id == SITE_UNKNOWN || find(&c->sites, record->id))
        return;
    site->name = arena_copy(&c->texts, site->name);
    const meta_record *base = find(&c->sites, site->base);
    if (base) {
        *site = (site_record){site->kind, site->base,          base->site.line, base->site.color,
                              site->name, base->site.function, base->site.file};
    } else {
        const site_record *last = catalog_site(c, record->id - 1);
        site->base = SITE_UNKNOWN;
        site->function = keep(c, site->function, last->function);
        site->file = keep(c, site->file, last->file);
    }
    put(&c->sites, record);
}

static void add_recording(catalog *c, recording_record recording)
{
    if (max_u64(max_u64(recording.start_ns, recording.start_wall_ns), max_u64(recording.from_ns, recording.end_ns)) >=
        TIME_LIMIT_NS)
        return;
    recording.note = keep(c, recording.note, c->recording.note);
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
            put(&c->processes, &record);
            break;
        case META_TRACK:
            record.track.name = keep(c, record.track.name, catalog_track(c, record.id - 1)->name);
            put(&c->tracks, &record);
            break;
        case META_SITE:
            add_site(c, &record);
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
    symbol_store_free(&c->symbols);
    arena_free(&c->texts);
}
