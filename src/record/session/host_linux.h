/* The parts of Linux's host, for the targets. */
#ifndef ZTK_RECORD_SESSION_HOST_LINUX_H
#define ZTK_RECORD_SESSION_HOST_LINUX_H

#include "record/session/host.h"
#include "record/session/strays.h"
#include "record/session/system_observer.h"

struct host {
    const record_options *options;
    signal_watch signals; /* all are blocked, and those that it does not watch are the target's to take */
    listener listener;
    strays strays;
    system_observer system_observer;
    launch_hook hook; /* starts the system observer on a process */
};

#endif
