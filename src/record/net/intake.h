/* Takes a trace as it comes over the wire, in pieces of any size, checks each block, and writes it on. Trusts nothing.
 */
#ifndef ZTK_RECORD_NET_INTAKE_H
#define ZTK_RECORD_NET_INTAKE_H

#include "base/error.h"
#include "record/symbolizer.h"
#include "trace/packing.h"
#include "trace/writer.h"

/* Starts zeroed, but for the writer. */
typedef struct {
    trace_writer *writer;
    bytes pending;
    bool has_preamble;
    bool ended; /* the end block has come */
    unpacker unpacker;
    batch batch;
    symbolizer *symbolizer;
    uint64_t unrecorded; /* the unrecorded_cause of the last process that had one */
} intake;

/* False once the stream is not sound. All before that point has been written. */
bool intake_add(intake *in, text data, error *e);

/* Writes the names of addresses that are still being looked up. A trace that has ended has them all. */
void intake_settle(intake *in);
void intake_free(intake *in);

#endif
