/* The signals that a recording command answers, taken through a descriptor so that it can wait for them with poll. */
#ifndef ZTK_RECORD_SIGNALS_H
#define ZTK_RECORD_SIGNALS_H

#include <signal.h>
#include <stdbool.h>

typedef struct {
    int fd;
    sigset_t mask_before;
    struct sigaction child_action_before;
} signal_watch;

typedef struct {
    int number;
    bool from_terminal; /* then the whole foreground group has had it */
} caught_signal;

/* Also keeps a failed write from ending the process. */
void signals_watch(signal_watch *watch);
bool signals_next(const signal_watch *watch, caught_signal *caught);

/* For a child, before exec: puts back what it would have inherited had we not been here. */
void signals_restore(const signal_watch *watch);

static inline bool asks_to_stop(int number)
{
    return number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT;
}

#endif
