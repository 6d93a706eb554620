/* Which file a program writes its own trace to, so that it destroys no other recording. */
#include "client/session/state.h"

#include <errno.h>
#include <stdio.h>

enum { MOST_NAMES_TRIED = 1000 };

/* Puts the addition before ".ztk", which it adds if need be. */
static bool add_to_name(char path[OS_PATH_BYTES], const char *addition)
{
    size_t size = strlen(path);
    if (size >= 4 && strcmp(path + size - 4, ".ztk") == 0)
        size -= 4;
    return (size_t)snprintf(path + size, OS_PATH_BYTES - size, ".%s.ztk", addition) < OS_PATH_BYTES - size;
}

static bool expand(const char *pattern, unsigned attempt, char path[OS_PATH_BYTES])
{
    size_t size = 0;
    for (; *pattern && size < OS_PATH_BYTES - 16; pattern++) {
        if (pattern[0] == '%' && pattern[1] == 'p') {
            size += (size_t)snprintf(path + size, 16, "%u", ztk_os_process_id());
            pattern++;
        } else {
            path[size++] = *pattern;
        }
    }
    path[size] = '\0';
    char number[16];
    snprintf(number, sizeof number, "%u", attempt);
    return !*pattern && (attempt == 1 || add_to_name(path, number));
}

static bool earlier_name(const char *path, unsigned number, char name[OS_PATH_BYTES])
{
    char addition[24];
    snprintf(addition, sizeof addition, "earlier-%u", number);
    memcpy(name, path, strlen(path) + 1);
    return add_to_name(name, addition);
}

/* NAME.earlier-1.ztk and so on. A test run may leave thousands, so the first free one is found in few tries. */
static bool free_earlier_name(const char *path, char name[OS_PATH_BYTES])
{
    unsigned taken = 0;
    for (unsigned step = 1; earlier_name(path, taken + step, name);) {
        bool exists = ztk_os_file_exists(name);
        if (!exists && step == 1)
            return true;
        taken += exists ? step : 0;
        step = exists ? 2 * step : 1;
    }
    return false;
}

/* NAME.ztk, beside which NAME.%p.ztk is written; or nothing. */
static void name_without_id(const char *pattern, char name[OS_PATH_BYTES])
{
    const char *id = strstr(pattern, ".%p.ztk");
    snprintf(name, OS_PATH_BYTES, "%.*s%s", id ? (int)(id - pattern) : 0, pattern, id ? ".ztk" : "");
}

/* Each program of a test run is given the same variable. Where ztk_start names a file, the program means to replace it.
 * EWOULDBLOCK and EBUSY mean that another name is needed. */
static int claim_path(const settings *asked, file_output *f)
{
    char name[OS_PATH_BYTES];
    name_without_id(asked->output, name);
    int error = ztk_os_file_claim(&f->file, f->path, name);
    preamble start = {0};
    if (error || !asked->from_environment || !f->file.regular || !ztk_os_file_read_start(f->path, &start, 1))
        return error ? error : ztk_os_file_truncate(&f->file, 0);
    ztk_os_file_read_start(f->path, &start, sizeof start);

    /* What this process recorded before it called exec stays where it is. */
    if (start.writer == ztk_os_process_identity() || !free_earlier_name(f->path, name)) {
        ztk_os_handle_close(&f->file);
        return EWOULDBLOCK;
    }
    error = ztk_os_file_set_aside(&f->file, f->path, name);
    if (ztk_os_file_exists(name))
        ztk_complain("the earlier %s is kept as %s", f->path, name);
    /* Another program may have come and gone since. */
    if (error || ztk_os_file_lost(&f->file, 0)) {
        ztk_os_handle_close(&f->file);
        return error == 0 || error == EWOULDBLOCK || error == EEXIST || error == ENOENT ? EWOULDBLOCK : EBUSY;
    }
    return 0;
}

int ztk_file_claim(settings *asked, file_output *f)
{
    bool was_busy = false;
    for (unsigned attempt = 1; attempt < MOST_NAMES_TRIED;) {
        if (!expand(asked->output, attempt, f->path))
            return ENAMETOOLONG;
        int error = claim_path(asked, f);
        if (!error && was_busy)
            ztk_complain("the file that was asked for is open in another program, or cannot be moved; writing %s",
                         f->path);
        if (error != EWOULDBLOCK && error != EBUSY)
            return error;
        was_busy |= error == EBUSY;
        if (strstr(asked->output, "%p"))
            attempt++;
        else if (!add_to_name(asked->output, "%p"))
            return ENAMETOOLONG;
    }
    return EEXIST;
}

void ztk_file_name_for_descendants(settings *asked, const file_output *f)
{
    /* Beside a pipe or a device they have no place to write. */
    if (!f->file.regular || (!strstr(asked->output, "%p") && !add_to_name(asked->output, "%p")))
        asked->output[0] = '\0';
}
