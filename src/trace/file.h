/* The blocks of a trace file, read one at a time. Nothing is handed on that has not passed its checksum. */
#ifndef ZTK_TRACE_FILE_H
#define ZTK_TRACE_FILE_H

#include "base/error.h"
#include "base/map.h"
#include "trace/index/node.h"
#include "trace/packing.h"

typedef struct {
    int fd;
    bool shared; /* the descriptor is another trace_file's */
    uint64_t size;
    preamble preamble; /* zeroed if damaged */
    map damage;        /* the offsets at which something was found to be unsound */
    unpacker unpacker;
    bytes window; /* read ahead, for walks over small blocks */
    uint64_t window_offset;
    callee_table callees[4]; /* those last needed, the latest first */
    map callee_copies;       /* for each table, the offset of a sound copy, once the file was searched for them */
    bool searched_for_callees;
} trace_file;

/* Takes the descriptor over, also on failure. `name` is for messages. */
bool trace_file_open(trace_file *f, int fd, const char *name, error *e);

/* The same file, with a window and a list of damage of its own, for another thread. Close it first. */
trace_file trace_file_share(const trace_file *f);
void trace_file_close(trace_file *f);

void trace_file_note_damage(trace_file *f, uint64_t offset);

/* These note damage when they fail. What they give lasts until the next read. */
bool trace_file_read(trace_file *f, uint64_t offset, block_kind kind, block_header *header, columns *body);
bool trace_file_read_batch(trace_file *f, uint64_t offset, batch *b);
bool trace_file_read_node(trace_file *f, uint64_t offset, index_node *node);

/* Checks a block of any kind, known or not, against its checksum. */
bool trace_file_check(trace_file *f, uint64_t offset, const block_header *header);

/* Moves *offset on to the first whole block that starts there or later, but before `end`. What it has to pass over
 * is noted as damage, unless it is only the last block, cut short. */
bool trace_file_next(trace_file *f, uint64_t *offset, uint64_t end, block_header *header);

/* The end block, if the file ends in a sound one. */
bool trace_file_end(trace_file *f, end_record *end);

/* The last sound index node, or 0. */
uint64_t trace_file_last_node(trace_file *f);

#endif
