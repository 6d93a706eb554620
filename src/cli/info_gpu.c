#include "cli/info_gpu.h"

static uint64_t context_key(const track_record *track)
{
    return track->process << 32 | (uint32_t)track->system_id;
}

static void report_queues(report *r, const catalog *c)
{
    static const column layout[] = {{"pid", "Pid"}, {"id", "Id"}, {"name", "Name"}, {"tracks", "Tracks"}};
    map lanes = {0};
    vec_each (const meta_record, record, &c->tracks.records) {
        if (record->track.kind == TRACK_GPU)
            map_set(&lanes, context_key(&record->track), map_get(&lanes, context_key(&record->track)) + 1);
    }
    report_table(r, "gpu_queues", "GPU queues", layout, COUNT_OF(layout));
    vec_each (const meta_record, record, &c->tracks.records) {
        const track_record *track = &record->track;
        uint64_t count = track->kind == TRACK_GPU ? map_get(&lanes, context_key(track)) : 0;
        if (count == 0)
            continue;
        report_row(r, (cell[]){ID_CELL(catalog_process(c, track->process)->pid), ID_CELL(track->system_id),
                               TEXT_CELL(track->name), COUNT_CELL(count)});
        map_remove(&lanes, context_key(track));
    }
    report_table_end(r);
    map_free(&lanes);
}

static void report_notes(report *r, const catalog *c)
{
    static const column layout[] = {{"queue", "Queue"}, {"text", "Note"}};
    report_table(r, "gpu_notes", "Notes on GPUs", layout, COUNT_OF(layout));
    vec_each (const meta_record, record, &c->sites.records) {
        if (record->site.kind == SITE_GPU_NOTE)
            report_row(r, (cell[]){TEXT_CELL(record->site.function), TEXT_CELL(record->site.name)});
    }
    report_table_end(r);
}

void report_gpu(report *r, const catalog *c)
{
    report_queues(r, c);
    report_notes(r, c);
}
