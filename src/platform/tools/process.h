/* What the tools need of their own process and its surroundings. */
#ifndef ZTK_PLATFORM_TOOLS_PROCESS_H
#define ZTK_PLATFORM_TOOLS_PROCESS_H

#include <stdbool.h>
#include <stdint.h>

uint32_t usable_cores(void);

/* Whether standard error is a terminal that takes escape sequences, with us in its foreground. */
bool terminal_is_ours(void);

/* Closes our standard input and output, so that whoever is at the other end of a pipe sees a child close it. */
void leave_standard_streams(void);

/* Starts $BROWSER, or else the user's usual one, so that neither a recording nor Ctrl-C takes it for ours. */
void open_browser(const char *address);

/* Keeps a write past the limit on file size from ending the process, so that it is an error like any other. */
void survive_file_size_limit(void);

/* Not on Windows. */
void forgo_core_dump(void);

/* From now on Ctrl-C and its like end nothing, and wait for next_stop_signal. Nor does a failed write end us. */
void hold_stop_signals(void);

/* The number of one that has come, or 0. Never waits. */
int next_stop_signal(void);

/* The first Ctrl-C calls the handler, and a second ends us. One that we were told to ignore stays ignored. */
void on_first_interrupt(void (*handler)(int number));

/* Calls the function with all signals blocked, so that the threads which it starts never take one. */
void call_without_signals(void (*call)(void *context), void *context);

#endif
