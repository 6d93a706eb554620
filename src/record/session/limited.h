/* Records a program that must end in time. */
#ifndef ZTK_RECORD_SESSION_LIMITED_H
#define ZTK_RECORD_SESSION_LIMITED_H

#include "record/session/recorder.h"

/* As record_program, but kills the program and all its descendants once the time is up, or if a signal ends the
 * recording first. The limit is looked at a few times a second. Returns whether it was passed. One call at a time. */
bool record_within(const record_options *options, uint64_t limit_ns, record_result *result);

/* ---- Each system gives these ---- */

/* Before the program starts. A shell that called exec may have left us children of its own. */
void spare_present_children(void);
void kill_descendants(void);

#endif
