/* The plain mutex of Tracy's API, which records nothing. */
#ifndef ZTK_TRACY_MUTEX_HPP
#define ZTK_TRACY_MUTEX_HPP

#include <mutex>

namespace tracy
{
using TracyMutex = std::mutex;
} // namespace tracy

#endif
