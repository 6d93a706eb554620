/* A run's figures, for diff and history to take in place of its trace. Each zone is a line, so that it reads well in a
 * repository. */
#include "query/diff/summary.h"

#include "convert/export/formats.h"
#include "platform/os.h"
#include "table/json.h"

enum { PATHS_KEPT = 32 };

static void put_text(json_writer *j, const char *key, text value)
{
    if (value.size > 0)
        json_put(j, key, TEXT_CELL(value));
}

static void put_item(json_writer *j, const measured *item)
{
    const site_record *site = &item->site;
    json_open(j, NULL, JSON("kind", measured_kind_names[item->kind]), JSON("name", site->name));
    put_text(j, "function", site->function);
    put_text(j, "qualified", site->qualified);
    put_text(j, "file", site->file);
    if (site->line > 0)
        json_put(j, "line", ID_CELL(site->line));
    for (sum_kind which = 0; which < SUM_KINDS; which++) {
        if (item->sums[which] != (which == SUM_OUTERMOST ? item->sums[SUM_TOTAL] * (item->kind < MEASURED_COUNTER) : 0))
            json_put(j, sum_key(which), REAL_CELL(item->sums[which]));
    }
    json_end(j);
}

static void put_run(json_writer *j, const run_figures *run, text labels)
{
    json_open(j, NULL, JSON(SUMMARY_FORMAT_KEY, SUMMARY_FORMAT), JSON("version", (uint32_t)SUMMARY_VERSION),
              JSON("oldest_reader", (uint32_t)SUMMARY_OLDEST_READER));
    json_labels(j, labels);
    for (setup_part part = 0; part < SETUP_PARTS; part++)
        put_text(j, setup_part_names[part], run->setup[part]);
    put_text(j, "range", run->range);
    json_members(j, JSON("elapsed", run->elapsed_ns), JSON("busy", run->busy_ns),
                 JSON("failed_processes", run->failed_processes), JSON("has_cpu", run->has_cpu),
                 JSON("lacks_paths", (bool)(run->paths.count > PATHS_KEPT)));
    json_omissions(j, &run->omitted);
    json_begin_array(j, "faults");
    vec_each (const trace_fault, fault, &run->faults)
        json_object(j, NULL, JSON("kind", omission_name(fault->omission)), JSON("message", fault->cause.message));
    json_end(j);
    json_begin_array(j, "items");
    vec_each (const measured, item, &run->items)
        put_item(j, item);
    json_end(j);
    json_begin_array(j, "paths");
    for (const measured_path *path = run->paths.items;
         path && path < run->paths.items + min_u64(run->paths.count, PATHS_KEPT); path++)
        json_object(j, NULL, JSON("parent", path->parent), JSON("kind", measured_kind_names[path->kind]),
                    JSON("name", path->name), JSON("count", path->count), JSON("self", path->self_ns));
    json_end(j);
    json_end(j);
}

int export_summary(const export_job *job)
{
    run_figures run = {0};
    bytes labels = {0};
    bytes out = {0};
    error unused; /* the thread and the labels have been checked */
    figures_of_trace(job->trace, "its trace", job->asked, true, &run, &unused);
    labels_of_export(&job->settings, run.labels, &labels, &unused);
    put_run(&(json_writer){.out = &out, .lines = 2}, &run, bytes_text(&labels));
    bytes_add(&out, text_of("\n"));
    int code = ztk_os_write_all(job->fd, out.data, out.size);
    ztk_bytes_free(&labels);
    ztk_bytes_free(&out);
    run_figures_free(&run);
    return code;
}
