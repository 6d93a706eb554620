#include "fuzz.h"

#include "format/codec/crc32c.h"
#include "platform/os.h"
#include "query/reports/info.h"

#include <sys/mman.h>

bytes with_sound_checksums(const uint8_t *data, size_t size)
{
    bytes copy = {0};
    ztk_bytes_append(&copy, data, size);
    block_header header;
    for (size_t at = sizeof(preamble); at + sizeof header <= size; at += sizeof header + header.size) {
        memcpy(&header, copy.data + at, sizeof header);
        /* A header whose reserved field is set is left as it is, so that damage gets tried as well. */
        if (header.size > size - at - sizeof header || header.reserved)
            break;
        header.body_checksum = ztk_crc32c(copy.data + at + sizeof header, header.size);
        header.checksum = ztk_crc32c(&header, offsetof(block_header, checksum));
        memcpy(copy.data + at, &header, sizeof header);
    }
    return copy;
}

int file_in_memory(text contents)
{
    int fd = memfd_create("fuzz", 0);
    if (fd < 0 || ztk_os_write_all(fd, contents.data, contents.size) != 0)
        abort();
    return fd;
}

void expect_sound_trace(int fd)
{
    error e;
    trace *t = trace_open_descriptor(fd, "written", &e);
    if (!t)
        abort();
    trace_info info;
    info_query(t, &info);
    tally all = {0};
    tally_range(t, &EVERYTHING, false, &all);
    /* What it was made from may say that a process went unrecorded. */
    if (!trace_complete(t) && t->catalog.unrecorded == 0)
        abort();
    tally_free(&all);
    info_free(&info);
    trace_close(t);
}
