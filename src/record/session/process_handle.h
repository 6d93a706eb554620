/* The system's hold on a recorded process and its pool. Each system has a file process_handle_SYSTEM.c. */
#ifndef ZTK_RECORD_SESSION_PROCESS_HANDLE_H
#define ZTK_RECORD_SESSION_PROCESS_HANDLE_H

#include "record/session/listener.h"
#include "record/session/process_end.h"

typedef struct process_handle process_handle;

/* Takes the arrival's descriptors over. *pages is its pool, or NULL if that cannot be mapped. The size may be rounded
 * up to whole pages. */
process_handle *process_handle_open(const arrival *from, void **pages, size_t *size);

/* Once the pool is known to be sound: lets the program see if we die, where the system can. */
void process_handle_begin(process_handle *h);

/* Where the system can, the pool's memory from that offset on is freed in the process too. */
void process_handle_unmap(process_handle *h, size_t discard_from);

bool process_handle_ended(const process_handle *h);

/* Whether the process still has its pool, which it lets go of by ending or by exec. */
typedef enum { POOL_HELD, POOL_LEFT, POOL_MAYBE_HELD } pool_hold;
pool_hold process_handle_hold(const process_handle *h);

/* Of one that has ended, and is not our child. ENDING_GONE if the system does not tell. */
process_end process_handle_end(const process_handle *h);
void process_handle_close(process_handle *h);

#endif
