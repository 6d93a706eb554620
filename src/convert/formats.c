#include "convert/formats.h"

#include "convert/clickhouse.h"

static int write_chrome(const export_job *job)
{
    return export_chrome(job->trace, job->range, job->fd);
}

const export_format export_formats[] = {
    {.name = "chrome", .write = write_chrome},
    {.name = "clickhouse", .write = export_clickhouse, .options = clickhouse_options, .check = check_clickhouse},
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
