/* Traces and reports number signals as Linux does on x86 and ARM, whichever system wrote or reads them. */
#ifndef ZTK_BASE_SIGNAL_NUMBERS_H
#define ZTK_BASE_SIGNAL_NUMBERS_H

/* clang-format off */
#define LINUX_SIGNALS(X) \
    X(SIGHUP, 1) X(SIGINT, 2) X(SIGQUIT, 3) X(SIGILL, 4) X(SIGTRAP, 5) X(SIGABRT, 6) X(SIGBUS, 7) X(SIGFPE, 8) \
    X(SIGKILL, 9) X(SIGUSR1, 10) X(SIGSEGV, 11) X(SIGUSR2, 12) X(SIGPIPE, 13) X(SIGALRM, 14) X(SIGTERM, 15) \
    X(SIGXCPU, 24) X(SIGXFSZ, 25) X(SIGVTALRM, 26) X(SIGPROF, 27) X(SIGSYS, 31)
/* clang-format on */

#define LINUX_SIGNAL(name, number) LINUX_##name = (number),
enum { LINUX_SIGNALS(LINUX_SIGNAL) };
#undef LINUX_SIGNAL

#endif
