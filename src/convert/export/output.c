#include "convert/export/output.h"

#include "platform/os.h"

#include <errno.h>

enum { WRITE_AT_BYTES = 64 << 10, AS_GZIP = 16 + MAX_WBITS, USUAL_MEMORY_LEVEL = 8 };

static bool has_failed(void *o)
{
    return ((const export_output *)o)->error != 0;
}

void export_output_open(export_output *o, const export_job *job, bool gzipped)
{
    *o = (export_output){.fd = job->fd, .trace = job->trace, .gzipped = gzipped};
    o->trace->canceller = (trace_canceller){has_failed, o};
    if (gzipped && deflateInit2(&o->zip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, AS_GZIP, USUAL_MEMORY_LEVEL,
                                Z_DEFAULT_STRATEGY) != Z_OK)
        o->error = ENOMEM;
}

static void write_held(export_output *o, int flush)
{
    if (!o->error && !o->gzipped)
        o->error = ztk_os_write_all(o->fd, o->held.data, o->held.size);
    o->zip.next_in = (Bytef *)o->held.data;
    o->zip.avail_in = (uInt)o->held.size;
    for (o->zip.avail_out = 0; !o->error && o->gzipped && o->zip.avail_out == 0;) {
        Bytef packed[16 << 10];
        o->zip.next_out = packed;
        o->zip.avail_out = sizeof packed;
        o->error = deflate(&o->zip, flush) == Z_STREAM_ERROR
                       ? EIO
                       : ztk_os_write_all(o->fd, packed, sizeof packed - o->zip.avail_out);
        o->zip.next_out = NULL;
    }
    o->held.size = 0;
}

void export_output_pass_on(export_output *o)
{
    if (o->held.size >= WRITE_AT_BYTES)
        write_held(o, Z_NO_FLUSH);
}

int export_output_close(export_output *o)
{
    write_held(o, Z_FINISH);
    if (o->gzipped)
        deflateEnd(&o->zip);
    ztk_bytes_free(&o->held);
    o->trace->canceller = (trace_canceller){0};
    return o->error;
}

void put_decimal(export_output *o, uint64_t number)
{
    char digits[20];
    size_t start = sizeof digits;
    do {
        digits[--start] = (char)('0' + number % 10);
        number /= 10;
    } while (number > 0);
    ztk_bytes_append(&o->held, digits + start, sizeof digits - start);
}
