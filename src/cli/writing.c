#include "cli/writing.h"

#include "base/output.h"
#include "base/output_folder.h"
#include "base/scratch_file.h"
#include "cli/progress.h"
#include "platform/tools/process.h"

int write_file(const arguments *given, int (*write)(int fd, void *context), void *context)
{
    survive_file_size_limit();
    output_file file;
    error e;
    bool done = output_open_from(&file, option_value(given, "output"), option_value(given, "force") != NULL,
                                 given->operands, &e);
    int code = done ? write(file.fd, context) : 0;
    if (code >= SCRATCH_ERROR)
        done = scratch_file_failed(code, &e);
    else if (done)
        done = code == 0 ? output_commit(&file, &e) : output_failed(&file, code, &e);
    output_close(&file);
    if (!done && code != FAILED_AND_SAID)
        say("%s", e.message);
    return done ? EXIT_DONE : EXIT_INPUT;
}

int write_folder(const arguments *given, bool (*is_ours)(const char *file_name), int (*write)(int fd, void *context),
                 void *context)
{
    const char *path = option_value(given, "output");
    if (strcmp(path, "-") == 0)
        return usage_error(given, "this format is a folder of files, which cannot go to standard output");
    survive_file_size_limit();
    output_folder folder;
    error e;
    bool done = output_folder_open(&folder, path, option_value(given, "force") != NULL, is_ours, given->operands, &e);
    if (done) {
        int code = write(folder.fd, context);
        done = code == 0 ? output_folder_commit(&folder, &e) : fail(&e, "cannot write %s: %s", path, strerror(code));
    }
    output_folder_close(&folder);
    if (!done)
        say("%s", e.message);
    return done ? EXIT_DONE : EXIT_INPUT;
}

typedef struct {
    int (*write)(trace_writer *out, void *context);
    void *context;
    trace_totals totals;
} trace_job;

static int write_through_writer(int fd, void *context)
{
    trace_job *job = context;
    trace_writer *out = trace_writer_open(fd, USUAL_INDEX_SHAPE);
    int code = job->write(out, job->context);
    job->totals = trace_writer_totals(out);
    trace_writer_free(out);
    return code;
}

int write_trace(const arguments *given, int (*write)(trace_writer *out, void *context), void *context)
{
    trace_job job = {write, context, {0}};
    int status = write_file(given, write_through_writer, &job);
    if (status == EXIT_DONE)
        say_written("wrote", option_value(given, "output"), &job.totals);
    return status;
}
