/* Threads that share out a list of items. They start when they are first needed, and sleep between lists. */
#ifndef ZTK_BASE_TEAM_H
#define ZTK_BASE_TEAM_H

#include "platform/tools/process.h"

#include <stdint.h>

enum { TEAM_LIMIT = 16 };

typedef struct team team;

/* `worker` is below the team's size, and no two calls at once have the same. The caller of team_run is worker 0. */
typedef void team_job(void *context, uint32_t item, uint32_t worker);

/* The size counts the caller, and is held to TEAM_LIMIT. */
team *team_open(uint32_t size);
uint32_t team_size(const team *t);

/* Calls the job for each item, and returns when all are done. With no team, or from within a job, the calling thread
 * does them all, as worker 0. */
void team_run(team *t, uint32_t count, team_job *job, void *context);
void team_close(team *t);

#endif
