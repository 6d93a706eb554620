// The library's own macros. Only its sources include this, so its users need no zonetick.
#ifndef PIPE_PROFILE_HPP
#define PIPE_PROFILE_HPP

#ifdef PIPE_PROFILE
#include <zonetick/condition_variable.hpp>
#define PIPE_FUNCTION() ZTK_FUNCTION()
#define PIPE_MUTEX(variable) ZTK_LOCKABLE(std::mutex, variable)
#define PIPE_NAME_MUTEX(variable, name) ZTK_LOCKABLE_RENAME(variable, name)
#define PIPE_CONDITION(variable) ZTK_CONDITION_VARIABLE(variable)
#else
#include <condition_variable>
#include <mutex>
#define PIPE_FUNCTION() static_cast<void>(0)
#define PIPE_MUTEX(variable) std::mutex variable
#define PIPE_NAME_MUTEX(variable, name) static_cast<void>(name)
#define PIPE_CONDITION(variable) std::condition_variable variable
#endif

#endif
