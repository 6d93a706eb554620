#include "base/scratch_file.h"

#include "base/vec.h"
#include "platform/tools/files.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

int scratch_file_open(void)
{
    bytes path = {0};
    bytes_printf(&path, "%s/zonetick.XXXXXX", temporary_folder(true));
    bytes_c_string(&path);
    int fd = mkostemp(path.data, O_CLOEXEC);
    int code = errno;
    if (fd >= 0)
        unlink(path.data);
    ztk_bytes_free(&path);
    errno = code;
    return fd;
}

bool scratch_file_failed(int code, error *e)
{
    return fail(e, "cannot use a temporary file in %s: %s; TMPDIR can name another folder", temporary_folder(true),
                strerror(code & ~SCRATCH_ERROR));
}
