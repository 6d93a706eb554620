/* A trace in the making: it numbers processes, tracks and sites, and hands metadata and batches to a sink, each record
 * before the first batch that needs it. */
#ifndef ZTK_FORMAT_STREAM_H
#define ZTK_FORMAT_STREAM_H

#include "format/batch.h"
#include "format/intern.h"
#include "format/meta.h"

typedef struct {
    void (*metadata)(void *context, text records);
    void (*events)(void *context, const batch *b);
    void (*track_ended)(void *context, uint32_t track); /* may be NULL */
    void *context;
} stream_sink;

/* Starts zeroed, but for the sink. */
typedef struct {
    stream_sink sink;
    bytes pending, fields;
    intern_table sites;
    uint32_t process_count, track_count, sites_repeated;
    uint32_t pause_sites[PAUSE_KINDS]; /* once they are needed */
    bool failed;                       /* memory ran out, or ids did */
} stream;

/* Ids start at 1. */
uint32_t ztk_stream_new_process(stream *s);
uint32_t ztk_stream_new_track(stream *s);

/* The id of the site with that content, which is described at first sight. */
uint32_t ztk_stream_site(stream *s, const site_record *site);

/* The same, but SITE_UNKNOWN for one that is new. */
uint32_t ztk_stream_find_site(stream *s, const site_record *site);

void ztk_stream_describe(stream *s, const meta_record *record);
void ztk_stream_flush_metadata(stream *s);

/* Describes once more, in a block of their own, the sites that it has not yet; unless they take much room. Then one
 * damaged block cannot cost a trace its names. */
void ztk_stream_repeat_sites(stream *s);
void ztk_stream_events(stream *s, const batch *b);
void ztk_stream_free(stream *s);

#endif
