/* Qt's spellings of the tracepoint macros, for code that was written for them. Include it in place of Qt's own. */
#ifndef ZTK_QT_TRACE_H
#define ZTK_QT_TRACE_H

#include "../zonetick.h"

/* NOLINTBEGIN: this header is both C and C++, and is linted by its users' rules, which cannot all be met at once. */

#define Q_HAS_TRACEPOINTS ZTK_HAS_TRACEPOINTS
#define Q_TRACE_ENABLED ZTK_TRACE_ENABLED

#if ZTK_ENABLED
#define Q_TRACE ZTK_TRACE
#define Q_UNCONDITIONAL_TRACE ZTK_TRACE_UNCONDITIONAL
/* Qt lets these two stand without a semicolon. */
#define Q_TRACE_EXIT(...) ZTK_TRACE_EXIT(__VA_ARGS__);
#define Q_TRACE_SCOPE(...) ZTK_TRACE_SCOPE(__VA_ARGS__);
#else
/* Code for Qt may pass what it declares only under Q_HAS_TRACEPOINTS, so the compiler must not see the arguments. */
#define Q_TRACE(...) ((void)ZTK_I_AGREED)
#define Q_UNCONDITIONAL_TRACE(...) ((void)ZTK_I_AGREED)
#define Q_TRACE_EXIT(...) (void)ZTK_I_AGREED;
#define Q_TRACE_SCOPE(...) (void)ZTK_I_AGREED;
#endif

#define Q_TRACE_INSTRUMENT ZTK_TRACE_INSTRUMENT
#define Q_TRACE_PARAM_REPLACE ZTK_TRACE_PARAM_REPLACE
#define Q_TRACE_POINT ZTK_TRACE_POINT
#define Q_TRACE_PREFIX ZTK_TRACE_PREFIX
#define Q_TRACE_METADATA ZTK_TRACE_METADATA

/* NOLINTEND */

#endif
