/* Call stacks with their names. An address that the trace holds no name for, as in a file that a program wrote itself,
 * is looked up in the binaries of this machine. */
#ifndef ZTK_QUERY_SCAN_STACKS_H
#define ZTK_QUERY_SCAN_STACKS_H

#include "query/scan/range.h"
#include "symbols/resolver.h"

/* One function of a stack. Its texts last as long as the table. */
typedef struct {
    text function; /* MODULE+0xSTART where it has no name; the frame of a STACK_CUT says so */
    text file;     /* empty, and the line 0, where they are not known */
    uint32_t line;
    uint32_t function_id; /* numbers the table's functions from 1, by name and module */
    uint32_t module;      /* a site: its name is the file's, its function the build id, its file the path */
    uint64_t offset;
    bool inlined; /* into the next frame */
    bool named;
} stack_frame;

typedef VEC(stack_frame) frame_list;

/* A module that some addresses have no name in, and why. With SYMBOL_NAMED they lack only their split units. */
typedef struct {
    uint32_t module;
    symbol_state state;
    uint64_t addresses;
} nameless_module;

/* Numbers distinct stacks from 1; 0 is no stack. Starts zeroed, but for the trace. */
typedef struct {
    trace *trace;
    bool without_inlines; /* may be set at the start: inlined code counts as the function that holds it */

    frame_list functions; /* a frame of each, at its function_id less 1 */
    VEC(nameless_module) nameless;
    bool looked_up; /* some names came from this machine, and not from the trace */
    bool shortened; /* there were so many stacks that later ones kept only their innermost address */

    intern_table stacks, function_keys, source_keys;
    VEC(uint32_t) first_of_source, sources; /* by source key, and by stack */
    map addresses, waiting;
    frame_list frames;
    resolver *resolver;
    arena texts;
} stack_table;

/* The number of a stack as an event holds it: see split_stacked. */
uint32_t stack_number(stack_table *s, text stored);

/* Replaces the list with the stack's frames, innermost first. */
void stack_frames(stack_table *s, uint32_t stack, frame_list *out);

/* The first stack that was asked about with the same functions and lines. A compiler makes many copies of one call. */
uint32_t stack_by_source(stack_table *s, uint32_t stack);

/* Gives zones, messages and allocations their stacks. Hand it each track's events in order, with these kinds among
 * them; it returns the stack_by_source of a begin, a message or an allocation, and 0 for all else. */
#define STACK_CARRYING_KINDS (KIND_BIT(EVENT_STACK) | KIND_BIT(EVENT_LOST))
uint32_t stack_of_event(stack_table *s, const event *e);

/* The stack of one zone or message, given its site and when it began; or 0. */
uint32_t stack_at(stack_table *s, uint32_t track, uint32_t site, uint64_t time_ns);

/* Whether its outermost callers are missing. */
bool stack_is_cut(const stack_table *s, uint32_t stack);

void stack_table_free(stack_table *s);

/* Looks up the trace's addresses that have no record, or with `again` all, and keeps what is better in its catalog. */
typedef struct {
    uint64_t addresses, named;
} naming_totals;
naming_totals name_addresses(trace *t, symbol_search search, bool again);

#endif
