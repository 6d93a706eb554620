/* The library's own macros. Only its sources include this, so its users need no zonetick. */
#ifndef SHARDS_PROFILE_H
#define SHARDS_PROFILE_H

#ifdef SHARDS_PROFILE
#include <string.h>
#include <zonetick/pthread.h>
#define SHARDS_ZONE(name) ZTK_ZONE("shards: " name)
#define SHARDS_PLOT(name, value) ZTK_PLOT_DYNAMIC(name, strlen(name), value)
#define SHARDS_LOCK(mutex, name) ZTK_MUTEX_LOCK_DYNAMIC(mutex, name, strlen(name))
#define SHARDS_UNLOCK(mutex) ZTK_MUTEX_UNLOCK(mutex)
#else
#define SHARDS_ZONE(name) (void)0
#define SHARDS_PLOT(name, value) (void)0
#define SHARDS_LOCK(mutex, name) pthread_mutex_lock(mutex)
#define SHARDS_UNLOCK(mutex) pthread_mutex_unlock(mutex)
#endif

#endif
