/* A trace's blocks for those who read them in any order, as SQL does, or need a zone's end at its begin: listed from
 * the index, decoded into rows, and the last few kept.
 *
 * A zone's id is where it closes: its block's place in the file, and its own among the zones that close there. So an id
 * leads straight to one block, and none has to be stored. */
#ifndef ZTK_QUERY_SCAN_BLOCK_STORE_H
#define ZTK_QUERY_SCAN_BLOCK_STORE_H

#include "format/intern.h"
#include "query/scan/events.h"

#define NO_PLACE UINT32_MAX

typedef struct {
    uint64_t begin_ns, end_ns, self_ns;
    int64_t id; /* 0 while it is not known, for one that closes in a later block */
    uint32_t site, depth;
    uint32_t parent;                /* its place in the block */
    uint32_t first_note, last_note; /* among the marks */
    event_kind ending;              /* once the id is known */
    bool closes;                    /* in this block */
} block_zone;

typedef struct {
    uint64_t time_ns;
    uint32_t tag;
    uint32_t zone; /* the innermost */
    uint32_t next_note;
    uint32_t start, size; /* of its payload */
} block_mark;

typedef struct {
    uint32_t place, track, opening_depth;
    VEC(block_zone) zones; /* in order of their begins, from those that were open before it */
    VEC(uint32_t) closed;  /* in order of their ends */
    VEC(uint32_t) open;    /* at its end, by depth */
    VEC(block_mark) marks;
    bytes payloads;
    uint32_t users;
    uint64_t last_used;
} decoded_block;

typedef struct {
    extent extent;
    uint32_t earlier, later; /* of its track */
    uint32_t node;           /* among the nodes, if it has one with statistics */
    decoded_block *decoded;  /* while it is kept */
    uint64_t dropped_at;     /* the store's count, when it last stopped being */
} listed_block;

typedef struct {
    uint64_t statistics;
    bool read, sound;
    VEC(uint32_t) names;
} listed_node;

/* Starts zeroed, but for the trace. */
typedef struct {
    trace *trace;
    bool listed;
    VEC(listed_block) list; /* in the order of the file */
    VEC(listed_node) nodes;
    VEC(decoded_block *) kept;
    uint64_t uses, dropped;
    map closings;
    walker walker;

    intern_table names;
    VEC(uint32_t) name_of_site;
} block_store;

void store_list_blocks(block_store *s);
void store_free(block_store *s);

/* NULL if it is damaged, or the query was cancelled. Each that is taken has to be let go. */
decoded_block *store_take(block_store *s, uint32_t place);
void store_let_go(decoded_block *b);

/* Sites that share a name share a number, from 1. */
uint32_t store_name_of(const block_store *s, uint32_t site);

/* The names that the block's node has events of; NULL if the index does not say. */
const listed_node *store_names_near(block_store *s, const listed_block *block);

static inline uint32_t block_of_id(int64_t id)
{
    return (uint32_t)min_u64((uint64_t)(id - 1) / BATCH_LIMIT_EVENTS, NO_PLACE);
}

static inline uint32_t closing_of_id(int64_t id)
{
    return (uint32_t)((uint64_t)(id - 1) % BATCH_LIMIT_EVENTS);
}

static inline event event_of_mark(const decoded_block *b, const block_mark *m)
{
    return (event){.kind = tag_kind(m->tag),
                   .site = tag_site(m->tag),
                   .track = b->track,
                   .time_ns = m->time_ns,
                   .payload = {bytes_text(&b->payloads).data + m->start, m->size}};
}

/* 0 if the zone's end is missing. Else its end, ending and site are filled in, if it closes in a later block. */
int64_t zone_id(block_store *s, decoded_block *b, uint32_t zone);

/* That zone, or the nearest round it that was not left without its end, which is nobody's parent. */
uint32_t sound_zone(block_store *s, decoded_block *b, uint32_t zone);

/* Replaces the notes, for next_note, of a zone that closes in the block. They have a GPU zone's origin too. */
void notes_of_zone(block_store *s, const decoded_block *b, uint32_t zone, bytes *notes);

#endif
