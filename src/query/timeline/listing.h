/* One function's source lines and instructions, each with the samples that fell in it. */
#ifndef ZTK_QUERY_TIMELINE_LISTING_H
#define ZTK_QUERY_TIMELINE_LISTING_H

#include "query/reports/samples.h"

/* As in the report of samples, the total includes what is called from there, and recursion counts once. */
typedef struct {
    uint64_t self, total;
} sample_counts;

typedef struct {
    text file;
    uint32_t line;
    sample_counts samples;
} listed_line;

typedef struct {
    uint64_t address; /* as linked */
    text words;
    text host;    /* the function whose code it is part of: another, where this one was inlined */
    text inlined; /* the function that it comes from, if that was inlined into this one */
    text file;    /* of this function's line that it belongs to */
    uint32_t line;
    sample_counts samples; /* its own are those taken at it, whichever function it comes from */
} listed_instruction;

typedef struct {
    sample_profile profile; /* of the whole scope */
    sample_counts samples;
    VEC(listed_line) lines;               /* by file and line: those that have samples or instructions */
    VEC(listed_instruction) instructions; /* of each copy that has samples, the copy with the most first */
    error why_unlisted;                   /* empty, unless some of those are missing */
    arena texts;
} code_listing;

/* The module goes by its name. */
void listing_query(trace *t, const code_scope *scope, text function, text module, code_listing *out);
void listing_free(code_listing *listing);

#endif
