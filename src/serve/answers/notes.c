/* Answers about people's notes. */
#include "serve/request.h"

#include <microhttpd.h>

void reply_notes(page_request *r, const note_list *list)
{
    json_begin_array(&r->json, NULL);
    vec_each (const written_note, note, &list->notes)
        json_object(&r->json, NULL, JSON("from", note->from_ns), JSON("to", note->to_ns), JSON("track", note->track),
                    JSON("depth", note->depth), JSON("text", note->words));
    json_end(&r->json);
}

void answer_notes(page_request *r)
{
    note_list list = {0};
    if (notes_read(r->trace, r->trace_path, &list, &r->why))
        reply_notes(r, &list);
    else
        r->status = MHD_HTTP_CONFLICT;
    notes_free(&list);
}

void answer_set_note(page_request *r)
{
    /* The file may hold another recording by now, or half of one. */
    written_note note = {.recording = request_text(r, "recording"),
                         .from_ns = request_page_time(r, "from"),
                         .to_ns = request_page_time(r, "to"),
                         .track = (int64_t)request_number(r, "track", TRACK_LIMIT - 1),
                         .depth = (int64_t)request_number(r, "depth", DEPTH_LIMIT - 1),
                         .words = request_text(r, "text")};
    if (note.recording.size == 0 || note.to_ns < note.from_ns)
        refuse(r, MHD_HTTP_BAD_REQUEST, "a note needs its recording, and times in order");
    if (!r->trace_path)
        refuse(r, MHD_HTTP_CONFLICT, "a program's own history is in no file, so there is nowhere to keep notes");
    if (r->status)
        return;
    if (notes_set(r->trace_path, note, &r->why))
        json_put(&r->json, NULL, NO_CELL);
    else
        r->status = MHD_HTTP_CONFLICT;
}
