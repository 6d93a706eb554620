/* Records a process that is running already, and leaves it running. */
#ifndef ZTK_RECORD_ATTACH_ATTACH_H
#define ZTK_RECORD_ATTACH_ATTACH_H

#include "record/session/recorder.h"

enum { PROCESS_NAME_BYTES = 16 };

/* Fails unless there is such a process. */
bool find_running_process(uint64_t pid, char name[PROCESS_NAME_BYTES], error *e);

/* As record_program, for options->attach. */
void record_running_process(const record_options *options, record_result *result);

#endif
