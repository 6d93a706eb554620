/* A small job system: a batch of jobs is shared out among worker threads and the caller. */
#ifndef GAME_JOBS_H
#define GAME_JOBS_H

typedef void job(int index);

void jobs_start(void);

/* Returns once `run` has been called with each index below `count`. */
void jobs_run(job *run, int count);
void jobs_stop(void);

#endif
