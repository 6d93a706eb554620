/* An export's bytes on their way to its file. Once a write has failed, no more of the trace is read. */
#ifndef ZTK_CONVERT_EXPORT_OUTPUT_H
#define ZTK_CONVERT_EXPORT_OUTPUT_H

#include "convert/export/formats.h"

#include <zlib.h>

typedef struct {
    bytes held; /* to be added to */
    int fd, error;
    trace *trace;
    bool gzipped;
    z_stream zip;
} export_output;

void export_output_open(export_output *o, const export_job *job, bool gzipped);

/* Call it between records. It writes what is held, once that is enough. */
void export_output_pass_on(export_output *o);

/* Returns the errno value of the first write that failed, or 0. */
int export_output_close(export_output *o);

static inline void put_chars(export_output *o, const char *chars)
{
    bytes_add(&o->held, text_of(chars));
}

void put_decimal(export_output *o, uint64_t number);

#endif
