#include "cli/generating.h"

#include "base/output.h"
#include "platform/tools/process.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

bool print_remarks(workspace *w)
{
    bytes lines = {0};
    format_remarks(w, &lines);
    fputs(bytes_c_string(&lines), stderr);
    ztk_bytes_free(&lines);
    return w->errors == 0;
}

bool is_foreign_file(const char *path, const char *mark)
{
    struct stat about;
    if (strcmp(path, "-") == 0 || stat(path, &about) != 0 || !S_ISREG(about.st_mode))
        return false;
    workspace w = {0};
    error e;
    const source_file *file = source_load(&w, path, &e);
    bool foreign = !file || strncmp(file->body.data, mark, strlen(mark)) != 0;
    workspace_free(&w);
    return foreign;
}

int write_generated(const char *path, text contents)
{
    survive_file_size_limit();
    output_file file;
    error e;
    bool done = output_open(&file, path, true, &e);
    for (size_t at = 0; done && at < contents.size;) {
        ssize_t written = write(file.fd, contents.data + at, (unsigned)min_u64(contents.size - at, INT32_MAX));
        done = written >= 0 || errno == EINTR || output_failed(&file, errno, &e);
        at += written > 0 ? (size_t)written : 0;
    }
    done = done && output_commit(&file, &e);
    output_close(&file);
    if (!done)
        say("%s", e.message);
    return done ? EXIT_DONE : EXIT_INPUT;
}
