/* The signals that a recording command answers, taken through a descriptor so that it can wait for them with poll. */
#ifndef ZTK_RECORD_SIGNALS_H
#define ZTK_RECORD_SIGNALS_H

#include <signal.h>
#include <stdbool.h>

typedef struct {
    int fd;
    sigset_t watched, mask_before;
    struct sigaction child_action_before;
} signal_watch;

/* Blocks every signal, for a relay to take. Watches SIGCHLD and one other, which may be 0. */
void signals_hold_all(signal_watch *watch, int other);

/* The next watched signal that has come, or 0. */
int signals_next(const signal_watch *watch);

/* As it is under nohup. */
bool hang_up_is_ignored(void);

/* For a child, before exec: puts back what it would have inherited had we not been here. */
void signals_restore(const signal_watch *watch);

static inline bool asks_to_stop(int number)
{
    return number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
}

#endif
