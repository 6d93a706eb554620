#include "serve/notes.h"

#include "base/output.h"
#include "base/paths.h"
#include "base/text_file.h"
#include "platform/os.h"
#include "platform/tools/files.h"
#include "table/json.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <yajl/yajl_tree.h>

enum { FILE_LIMIT_BYTES = 16 << 20 };

static const char *path_beside(bytes *path, const char *trace_path)
{
    bytes_printf(path, "%s.notes.json", trace_path);
    return bytes_c_string(path);
}

spelling recording_of(const trace *t)
{
    const recording_record *r = &t->catalog.recording;
    spelling id;
    snprintf(id.chars, sizeof id.chars, "%016" PRIx64, HASH_OF(t->start_ns, r->start_wall_ns, r->origin));
    return id;
}

static yajl_val member_of(yajl_val object, const char *key, yajl_type type)
{
    return yajl_tree_get(object, (const char *[]){key, NULL}, type);
}

static bool take_note(yajl_val given, note_list *out)
{
    written_note note;
    const char *const keys[] = {"from_ns", "to_ns", "track", "depth"};
    int64_t *const numbers[] = {&note.from_ns, &note.to_ns, &note.track, &note.depth};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        yajl_val number = member_of(given, keys[i], yajl_t_number);
        if (!YAJL_IS_INTEGER(number))
            return false;
        *numbers[i] = YAJL_GET_INTEGER(number);
    }
    yajl_val recording = member_of(given, "recording", yajl_t_string);
    yajl_val words = member_of(given, "text", yajl_t_string);
    if (!recording || !words)
        return false;
    note.recording = arena_copy(&out->texts, text_of(recording->u.string));
    note.words = arena_copy(&out->texts, text_of(words->u.string));
    *vec_add(&out->notes) = note;
    return true;
}

static int by_time(const void *left, const void *right)
{
    const written_note *a = left;
    const written_note *b = right;
    return a->from_ns != b->from_ns ? COMPARE(a->from_ns, b->from_ns) : COMPARE(b->to_ns, a->to_ns);
}

static bool read_all(const char *path, note_list *out, error *e)
{
    bytes content = {0};
    int code = read_text_file(path, FILE_LIMIT_BYTES, &content);
    yajl_val root = code == 0 ? yajl_tree_parse(bytes_c_string(&content), NULL, 0) : NULL;
    yajl_val list = root ? member_of(root, "notes", yajl_t_array) : NULL;
    bool sound = list != NULL;
    for (size_t i = 0; sound && i < list->u.array.len; i++)
        sound = take_note(list->u.array.values[i], out);
    yajl_tree_free(root);
    ztk_bytes_free(&content);
    if (code != 0)
        return code == ENOENT || fail(e, "cannot read %s: %s", path, strerror(code));
    return sound || fail(e, "%s is not a file of zonetick's notes; mend it, or move it away", path);
}

bool notes_read(const trace *t, const char *trace_path, note_list *out, error *e)
{
    bytes path = {0};
    bool sound = !trace_path || read_all(path_beside(&path, trace_path), out, e);
    spelling own = recording_of(t);
    uint32_t kept = 0;
    vec_each (const written_note, note, &out->notes) {
        if (text_equal(note->recording, text_of(own.chars)))
            out->notes.items[kept++] = *note;
    }
    out->notes.count = kept;
    vec_sort(&out->notes, by_time);
    ztk_bytes_free(&path);
    return sound;
}

void notes_free(note_list *list)
{
    vec_free(&list->notes);
    arena_free(&list->texts);
}

static bool write_all(const char *path, const char *trace_path, const note_list *list, error *e)
{
    bytes content = {0};
    json_writer j = {.out = &content, .lines = 2};
    json_begin_object(&j, NULL);
    json_begin_array(&j, "notes");
    vec_each (const written_note, note, &list->notes) {
        if (note->words.size > 0)
            json_object(&j, NULL, JSON("recording", note->recording), JSON("from_ns", note->from_ns),
                        JSON("to_ns", note->to_ns), JSON("track", note->track), JSON("depth", note->depth),
                        JSON("text", note->words));
    }
    json_end(&j);
    json_end(&j);
    output_file file;
    bool done = false;
    if (content.size >= FILE_LIMIT_BYTES) {
        fail(e, "%s is full", path);
    } else if (output_open_from(&file, path, true, (char *[]){(char *)trace_path, NULL}, e)) {
        int code = ztk_os_write_all(file.fd, content.data, content.size);
        done = code == 0 ? output_commit(&file, e) : output_failed(&file, code, e);
        output_close(&file);
    }
    ztk_bytes_free(&content);
    return done;
}

static void replace_note(note_list *list, written_note note)
{
    *vec_add(&list->notes) = note;
    for (written_note *old = list->notes.items; old < list->notes.items + list->notes.count - 1; old++) {
        /* A zone that is still open ends later each time. */
        if (text_equal(old->recording, note.recording) && old->from_ns == note.from_ns && old->track == note.track &&
            (note.track ? old->depth == note.depth : old->to_ns == note.to_ns))
            old->words.size = 0;
    }
}

bool notes_set(const char *trace_path, written_note note, error *e)
{
    bytes path = {0};
    /* Other pages and other viewers may write too. The file is replaced each time, so the lock is on its folder. */
    intptr_t lock = folder_lock(folder_name(trace_path, &path));
    path.size = 0;
    note_list list = {0};
    bool done = read_all(path_beside(&path, trace_path), &list, e);
    replace_note(&list, note);
    done = done && write_all(bytes_c_string(&path), trace_path, &list, e);
    folder_unlock(lock);
    notes_free(&list);
    ztk_bytes_free(&path);
    return done;
}

uint64_t notes_version(const char *trace_path)
{
    bytes path = {0};
    struct stat s;
    bool there = trace_path && stat(path_beside(&path, trace_path), &s) == 0;
    ztk_bytes_free(&path);
    return there ? HASH_OF(s.st_ino, (uint64_t)s.st_size, (uint64_t)s.st_mtim.tv_sec, (uint64_t)s.st_mtim.tv_nsec) : 0;
}
