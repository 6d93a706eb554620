/* People's notes on zones and ranges. They are kept beside the trace as JSON, in TRACE.notes.json. Each says which
 * recording it is of, so that a file which is recorded again neither shows the old notes nor loses them. */
#ifndef ZTK_SERVE_NOTES_H
#define ZTK_SERVE_NOTES_H

#include "base/units.h"
#include "trace/trace.h"

typedef struct {
    text recording;
    int64_t from_ns, to_ns; /* as people see them */
    int64_t track, depth;   /* of a zone; the track is 0 for a range */
    text words;
} written_note;

/* Starts zeroed. */
typedef struct {
    VEC(written_note) notes; /* in order of time */
    arena texts;
} note_list;

spelling recording_of(const trace *t);

/* Those of this recording. A trace with no path, or no such file, has none. Free them even after a failure. */
bool notes_read(const trace *t, const char *trace_path, note_list *out, error *e);
void notes_free(note_list *list);

/* Replaces any note at that place; one without words only removes it. */
bool notes_set(const char *trace_path, written_note note, error *e);

/* Changes with the file. */
uint64_t notes_version(const char *trace_path);

#endif
