/* Threads' names, in Tracy's API. */
#ifndef ZTK_TRACY_SYSTEM_HPP
#define ZTK_TRACY_SYSTEM_HPP

#include "TracyApi.h"

/* NOLINTBEGIN */
#include <stdio.h>
#include <stdlib.h>

#include <atomic>

#ifdef TRACY_ENABLE
#include "../detail/functions.h"
#endif

namespace tracy
{

/* A handle tells a thread from the others. It is not the system's number for it. */
#ifdef TRACY_ENABLE

static inline void SetThreadName(const char *name)
{
    ___tracy_set_thread_name(name);
}

static inline uint32_t GetThreadHandle()
{
    return ztk_tracy_thread_handle();
}

static inline const char *GetThreadName(uint32_t handle)
{
    return ztk_tracy_thread_name(handle);
}

#else

static inline void SetThreadName(const char *) {}

inline uint32_t GetThreadHandle()
{
    static std::atomic<uint32_t> last{0};
    static thread_local const uint32_t handle = ++last;
    return handle;
}

inline const char *GetThreadName(uint32_t handle)
{
    static thread_local char number[sizeof "4294967295"];
    snprintf(number, sizeof number, "%lu", static_cast<unsigned long>(handle));
    return number;
}

#endif

static inline void SetThreadNameWithHint(const char *name, int32_t)
{
    SetThreadName(name);
}

inline const char *GetEnvVar(const char *name)
{
    return getenv(name);
}

} // namespace tracy
/* NOLINTEND */

#endif
