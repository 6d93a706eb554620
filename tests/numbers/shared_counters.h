/* Counters and a meter that a C file, a C++ file and a plug-in all declare. */
#ifndef ZTK_TESTS_SHARED_COUNTERS_H
#define ZTK_TESTS_SHARED_COUNTERS_H

#include <zonetick.h>

ZTK_COUNTER(taken);
ZTK_COUNTER(declined);
ZTK_COUNTER(impossible);
ZTK_METER(shared, in_c, in_cpp);

#ifdef __cplusplus
extern "C" {
#endif

/* Ticks `taken`, and runs the phase in_cpp. */
void tick_in_cpp(void);

#ifdef __cplusplus
}
#endif

#endif
