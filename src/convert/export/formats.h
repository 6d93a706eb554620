/* The formats that a trace can be exported to. Adding one is a file and a row in formats.c. */
#ifndef ZTK_CONVERT_EXPORT_FORMATS_H
#define ZTK_CONVERT_EXPORT_FORMATS_H

#include "query/scan/range.h"

/* One of a format's own options, as it was given. An option that takes no value has "". */
typedef struct {
    const char *name, *value;
} export_setting;

typedef VEC(export_setting) export_settings;

typedef struct {
    trace *trace;
    const selection *range;
    const asked_range *asked; /* the same range; only a summary needs it */
    const char *trace_path;
    export_settings settings; /* in the order given */
    int fd;                   /* the file; for a format that is a folder, a new and empty one, for openat */
    bytes *left_out;          /* may be NULL. Gets what the format could not hold, if anything */
} export_job;

typedef struct {
    const char *name;
    /* Streams the range. Returns the errno value of a failed write, perhaps in_scratch_file; or 0.
     * NULL for html, which the viewer's server writes. */
    int (*write)(const export_job *job);

    /* Only for a format that is a folder: whether it writes files of that name. A folder that holds any other file is
     * never replaced. */
    bool (*writes_file)(const char *name);

    /* The names of its own options, ending in NULL; and what refuses wrong ones, before anything is opened. Either may
     * be NULL. */
    const char *const *options;
    bool (*check)(const export_settings *settings, error *e);
} export_format;

extern const export_format export_formats[];
extern const size_t export_format_count;

/* The last value given for the option, or NULL. */
const char *export_setting_value(const export_settings *settings, const char *name);

/* Appends the labels of --label, and then those of the recording's that have other keys. */
bool labels_of_export(const export_settings *settings, text recorded, bytes *out, error *e);
bool check_labels(const export_settings *settings, error *e);

int export_summary(const export_job *job);
int export_chrome(const export_job *job);
int export_perfetto(const export_job *job);
int export_speedscope(const export_job *job);
int export_pprof(const export_job *job);
int export_folded(const export_job *job);

#endif
