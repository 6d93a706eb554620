/* Coding tags by the zone around them. Among thousands of sites a tag takes two bytes, but a zone holds only a few
 * kinds of thing, its *callees*, so a tag's place among those takes a few bits.
 *
 * One block is too short to learn every site's callees, so blocks share a table, which is a block of its own. A table
 * never changes; when enough has been missing from it, a larger one follows. */
#ifndef ZTK_TRACE_CALLEES_H
#define ZTK_TRACE_CALLEES_H

#include "base/map.h"
#include "base/vec.h"
#include "format/codec/columns.h"

/* Zeroed, it is the empty table, which is in no file. */
typedef struct {
    uint64_t id;
    uint32_t site_count;
    uint32_t *starts;     /* in `tags`, of each site's callees; then their end */
    uint32_t *tags;       /* with zeros after them, as far as any code reaches */
    uint32_t *own_starts; /* for each of the tags, the start of its own site's callees */
} callee_table;

static inline uint32_t callees_start(const callee_table *table, uint32_t site)
{
    return table->starts[site < table->site_count ? site : table->site_count];
}

/* Each is the site of a zone, and from bit 32 the tag of an event directly inside it. */
typedef VEC(uint64_t) call_list;

/* One thread's working memory. Starts zeroed. */
typedef struct {
    uint32_t *stack;
    bytes codes, missed_tags, id;
} callee_space;

/* Fills in the columns of a body that has no tags yet, and returns the batch's kinds. They point into the space. */
kind_set callees_encode(callee_space *space, const callee_table *table, const batch *b, columns *body,
                        call_list *missed);

/* Whether an events block needs a table, and which. */
bool coded_by_callees(const columns *body, uint64_t *id);

/* As ztk_columns_decode. */
bool callees_decode(callee_space *space, const callee_table *table, const block_header *header, const columns *in,
                    batch *b);
void callee_space_free(callee_space *space);

/* ---- Tables ---- */

enum { MOST_CALLEES = 64 /* of one site, in a table that we write */, HIGHEST_CODE = 255 };

static inline uint32_t callee_count(const callee_table *table, uint32_t site)
{
    return site < table->site_count ? table->starts[site + 1] - table->starts[site] : 0;
}

/* The calls that the present table has lacked. Starts zeroed. */
typedef struct {
    map counts;
    uint64_t total;
} callee_learner;

/* Returns whether a larger table would now pay for its room. */
bool callees_learn(callee_learner *learner, const callee_table *table, const call_list *missed);

/* Appends the column of a table that has the old one's callees and those learnt, and forgets these. */
void callee_table_encode(bytes *out, uint64_t id, const callee_table *old, callee_learner *learner);

/* Trusts nothing. Replaces what the table held. */
bool callee_table_decode(text encoded, callee_table *table);
void callee_table_free(callee_table *table);

#endif
