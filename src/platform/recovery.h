/* Going on when the tools' heap runs out, for a library, which must not end its host. Elsewhere the process ends. */
#ifndef ZTK_PLATFORM_RECOVERY_H
#define ZTK_PLATFORM_RECOVERY_H

#include <stdbool.h>
#include <stddef.h>

/* False if memory ran out on this thread during the call, which then ended on the spot. What it had allocated is not
 * freed, and what it was changing may only be freed. It must hold no lock while it allocates. */
bool heap_try(void (*call)(void *context), void *context);

/* Returns the pages of freed blocks to the system, where the C library can. */
void heap_give_back(void);

/* Ends this thread's innermost heap_try; or, with a message, the process. */
_Noreturn void heap_exhausted(void);

#endif
