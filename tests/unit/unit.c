#include "unit.h"

#include "platform/os.h"

#include <sys/mman.h>
#include <unistd.h>

void assert_same_text(text actual, text expected)
{
    if (!text_equal(actual, expected))
        print_error("\"%.*s\" is not \"%.*s\"\n", (int)actual.size, actual.data, (int)expected.size, expected.data);
    assert_true(text_equal(actual, expected));
}

int scratch_file(void)
{
    int fd = memfd_create("scratch", 0);
    assert_true(fd >= 0);
    return fd;
}

bytes contents_of(int fd)
{
    bytes contents = {0};
    size_t size = (size_t)lseek(fd, 0, SEEK_END);
    bytes_reserve(&contents, size);
    assert_int_equal(pread(fd, contents.data, size, 0), size);
    contents.size = size;
    return contents;
}

trace *open_bytes(text contents, error *e)
{
    int fd = scratch_file();
    assert_int_equal(ztk_os_write_all(fd, contents.data, contents.size), 0);
    return trace_open_descriptor(fd, "scratch", e);
}
