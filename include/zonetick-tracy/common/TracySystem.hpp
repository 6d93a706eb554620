/* Threads' names, in Tracy's API. */
#ifndef ZTK_TRACY_SYSTEM_HPP
#define ZTK_TRACY_SYSTEM_HPP

#include "TracyApi.h"

/* NOLINTBEGIN */
#include <stdlib.h>

#include <atomic>

#ifdef TRACY_ENABLE
#include "../detail/functions.h"
#endif

namespace tracy
{

#ifdef TRACY_ENABLE
static inline void SetThreadName(const char *name)
{
    ___tracy_set_thread_name(name);
}
#else
static inline void SetThreadName(const char *) {}
#endif

static inline void SetThreadNameWithHint(const char *name, int32_t)
{
    SetThreadName(name);
}

/* A number that tells the calling thread from the others. It is not the system's. */
inline uint32_t GetThreadHandle()
{
    static std::atomic<uint32_t> last{0};
    static thread_local const uint32_t handle = ++last;
    return handle;
}

inline const char *GetEnvVar(const char *name)
{
    return getenv(name);
}

} // namespace tracy
/* NOLINTEND */

#endif
