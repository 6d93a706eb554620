/* The parts of os.h that macOS and FreeBSD have in common. */
#include "platform/clock.h"
#include "platform/os.h"

#include <stdlib.h>
#include <time.h>
#include <unistd.h>

void ztk_os_prefault(void *pages, size_t size)
{
    (void)pages, (void)size;
}

/* The name that a thread has when it ends, or when it stops the recording, is still recorded. */
bool ztk_os_thread_name(uint32_t process_id, uint32_t thread_id, char name[OS_THREAD_NAME_BYTES])
{
    (void)process_id, (void)thread_id;
    name[0] = '\0';
    return false;
}

bool ztk_os_last_thread(void)
{
    return false;
}

void ztk_os_wait(_Atomic uint32_t *word, uint32_t expected, uint64_t timeout_ns)
{
    int held = ztk_os_cancel_hold();
    if (atomic_load(word) == expected)
        nanosleep(&(struct timespec){(time_t)(timeout_ns / NS_PER_S), (long)(timeout_ns % NS_PER_S)}, NULL);
    ztk_os_cancel_restore(held);
}

void ztk_os_wake(_Atomic uint32_t *word)
{
    (void)word;
}

void ztk_os_process_name(char *name, size_t capacity)
{
    copy_name(name, capacity, getprogname() ? getprogname() : "");
}

bool ztk_os_environment_ready(void)
{
    return true;
}

const char *ztk_os_variable(const char *name)
{
    const char *value = issetugid() ? NULL : getenv(name);
    return value && *value ? value : NULL;
}

bool ztk_os_after_destructors(void (*handler)(int status, void *unused))
{
    (void)handler;
    return false;
}

void ztk_os_on_exit(void (*handler)(int status, void *unused))
{
    (void)handler;
}

/* Copies of the client do not find each other here: each writes a trace of its own. */
void ztk_os_each_copy(void (*visit)(struct client_copy *copy, void *context), void *context)
{
    visit(&ztk_this_copy, context);
}

void *ztk_os_anchor_create(size_t size)
{
    return ztk_os_map(size);
}

void *ztk_os_anchor_find(void)
{
    return NULL;
}
