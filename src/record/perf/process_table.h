/* The processes and threads of a recording as the system shows them, whether or not they have the client. A process
 * that has it takes its id from here, so that its samples and its zones belong to one process. */
#ifndef ZTK_RECORD_PERF_PROCESS_TABLE_H
#define ZTK_RECORD_PERF_PROCESS_TABLE_H

#include "drain/drain.h"
#include "platform/os.h"
#include "record/perf/stack_walk.h"

/* A process from a fork or an exec to the next exec or its end. */
typedef struct process_image {
    uint32_t pid, parent_pid;
    uint32_t own_pid; /* in a pid namespace of its own, once its client has told it; else 0 */
    uint32_t process; /* in the trace */
    uint64_t start_ns, end_ns;
    char name[OS_THREAD_NAME_BYTES];
    bool claimed; /* by a recorded_process, which describes it from then on */
    uint32_t threads;
    uint32_t main_track; /* of its first thread, which may have ended by the time that its client is heard from */
    address_space code;
    uint64_t code_read_ns;
    struct process_image *earlier, *later; /* of its pid */
    struct process_image *next_ended;
} process_image;

typedef struct {
    process_image *image;
    uint32_t tid, own_tid;
    char name[OS_THREAD_NAME_BYTES];
    track_builder builder;
    bool scheduled; /* it has had a switch */
    uint64_t last_switch;
} system_thread;

/* Starts zeroed, but for the drain and the book's stream. */
typedef struct {
    drain *drain;
    module_book book;
    map images; /* the latest of each pid */
    map threads;
    process_image *first_ended, *last_ended; /* kept for a while, since a greeting or a status may come late */
    bytes payload;
} process_table;

/* NULL if there is no live one. */
process_image *process_table_image(const process_table *table, uint32_t pid);
system_thread *process_table_thread(const process_table *table, uint32_t tid);

/* A live one that had the id is ended: a process as by exec. */
process_image *process_table_begin_image(process_table *table, uint32_t pid, uint32_t parent_pid, const char *name,
                                         uint64_t time_ns);
system_thread *process_table_begin_thread(process_table *table, process_image *image, uint32_t tid, const char *name);

/* The live one, or else a new one that is described from /proc. */
system_thread *process_table_find_thread(process_table *table, uint32_t pid, uint32_t tid, uint64_t time_ns);

void process_table_name_thread(process_table *table, system_thread *t, const char *name);

/* The last thread's end is its process's. */
void process_table_end_thread(process_table *table, system_thread *t, uint64_t time_ns);

void process_table_mark_switch(system_thread *t, thread_state state, uint32_t core, uint64_t time_ns);

/* A sample or a crash, with its two numbers. */
void process_table_mark_stack(process_table *table, system_thread *t, event_kind kind, uint64_t first, uint64_t second,
                              const raw_stack *stack, uint64_t time_ns);

/* The trace's id for the process that made its pool at that time. */
uint32_t process_table_claim(process_table *table, uint32_t pid, uint32_t own_pid, uint64_t pool_ns);

/* Says how the process ended, where that has come to be known. Returns its last image, or NULL. */
const process_image *process_table_process_ended(process_table *table, uint32_t pid, process_ending ending,
                                                 uint32_t status);

void process_table_flush(process_table *table);

/* Those that are left outlive the recording. */
void process_table_finish(process_table *table);

#endif
