/* Lets a program see, without a system call, that its recorder has died: the kernel marks the `lifeline` of each pool
 * as it does a robust futex whose owner is gone. That holds in any namespace and under any sandbox.
 *
 * Call both from the main thread, which must use no robust mutex: its list of them is replaced. */
#ifndef ZTK_RECORD_SESSION_LIFELINE_H
#define ZTK_RECORD_SESSION_LIFELINE_H

typedef struct lifeline lifeline;

/* NULL on failure. The program then takes a dead recorder for a slow one, and waits for it once. */
lifeline *lifeline_open(int pool_fd);
void lifeline_close(lifeline *l);

#endif
