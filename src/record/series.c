#include "record/series.h"

#include "base/output.h"
#include "base/paths.h"
#include "platform/tools/files.h"
#include "trace/trace.h"

#include <dirent.h>
#include <unistd.h>

static bool is_snapshot(const char *path)
{
    error ignored;
    trace *t = trace_open(path, &ignored);
    text note = t ? t->catalog.recording.note : text_of("");
    bool found = note.size >= strlen(SNAPSHOT_NOTE) && memcmp(note.data, SNAPSHOT_NOTE, strlen(SNAPSHOT_NOTE)) == 0;
    trace_close(t);
    return found;
}

/* The N of a name that ends in .N.ztk, or 0. */
static uint64_t number_in(const char *name)
{
    const char *last_dot = strrchr(name, '.');
    const char *dot = last_dot ? memrchr(name, '.', (size_t)(last_dot - name)) : NULL;
    return dot ? strtoull(dot + 1, NULL, 10) : 0;
}

static void find_old(series *s)
{
    bytes path = {0};
    DIR *folder = opendir(folder_name(s->path, &path));
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        uint64_t number = number_in(entry->d_name);
        numbered_path(&path, s->path, number);
        if (number > 0 && strcmp(file_name_in(path.data), entry->d_name) == 0 && is_snapshot(path.data))
            *vec_add(&s->old) = number;
    }
    if (folder)
        closedir(folder);
    ztk_bytes_free(&path);
}

bool series_exists(const char *path)
{
    series s;
    series_open(&s, path, false);
    series_free(&s);
    return s.number > 0;
}

void series_open(series *s, const char *path, bool replace)
{
    *s = (series){.path = path};
    find_old(s);
    while (!replace && s->old.count > 0)
        s->number = max_u64(s->number, s->old.items[--s->old.count]);
}

bool series_next(series *s, bytes *path)
{
    for (;;) {
        numbered_path(path, s->path, ++s->number);
        vec_each (uint64_t, number, &s->old) {
            if (*number == s->number) {
                *number = s->old.items[--s->old.count];
                return true;
            }
        }
        if (access(path->data, F_OK) != 0)
            return false;
    }
}

void series_remove_old(series *s)
{
    bytes path = {0};
    while (s->old.count > 0) {
        numbered_path(&path, s->path, s->old.items[--s->old.count]);
        unlink(path.data);
    }
    ztk_bytes_free(&path);
}

void series_free(series *s)
{
    vec_free(&s->old);
}
