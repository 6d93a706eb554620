#include "convert/export/formats.h"

#include "convert/export/clickhouse.h"
#include "convert/export/ctf.h"
#include "convert/export/profile.h"
#include "trace/labels.h"

static const char *const profile_options[] = {"of", NULL};
static const char *const summary_options[] = {"label", NULL};
static const char *const folded_options[] = {"of", "by", NULL};
static const char *const html_options[] = {"source", "source-root", NULL};

static bool check_html(const export_settings *settings, error *e)
{
    return !export_setting_value(settings, "source-root") || export_setting_value(settings, "source") ||
           fail(e, "--source-root goes with --source");
}

const export_format export_formats[] = {
    {.name = "chrome", .write = export_chrome},
    {.name = "perfetto", .write = export_perfetto},
    {.name = "speedscope", .write = export_speedscope, .options = profile_options, .check = check_profile_settings},
    {.name = "pprof", .write = export_pprof, .options = profile_options, .check = check_profile_settings},
    {.name = "folded", .write = export_folded, .options = folded_options, .check = check_profile_settings},
    {.name = "ctf", .write = export_ctf, .writes_file = ctf_writes_file},
    {.name = "clickhouse", .write = export_clickhouse, .options = clickhouse_options, .check = check_labels},
    {.name = "summary", .write = export_summary, .options = summary_options, .check = check_labels},
    {.name = "html", .options = html_options, .check = check_html},
};

const size_t export_format_count = COUNT_OF(export_formats);

const char *export_setting_value(const export_settings *settings, const char *name)
{
    const char *value = NULL;
    vec_each (const export_setting, each, settings) {
        if (strcmp(each->name, name) == 0)
            value = each->value;
    }
    return value;
}

bool labels_of_export(const export_settings *settings, text recorded, bytes *out, error *e)
{
    vec_each (const export_setting, each, settings) {
        if (strcmp(each->name, "label") == 0 && !add_given_label(out, each->value, e))
            return false;
    }
    scanner in = scanner_of(recorded);
    for (trace_label label; next_label(&in, &label);)
        add_label(out, label);
    return true;
}

bool check_labels(const export_settings *settings, error *e)
{
    bytes labels = {0};
    bool sound = labels_of_export(settings, text_of(""), &labels, e);
    ztk_bytes_free(&labels);
    return sound;
}
