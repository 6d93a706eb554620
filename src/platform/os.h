/* What the client needs of an operating system, apart from clocks and sockets.
 *
 * Calls marked "signal-safe" are used on the event path. Any call may change errno. Those that can fail return 0 or
 * an errno value, unless they say otherwise. */
#ifndef ZTK_PLATFORM_OS_H
#define ZTK_PLATFORM_OS_H

#include "platform/compiler.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum { OS_PAGE_BYTES = 4096, OS_PATH_BYTES = 4096, OS_THREAD_NAME_BYTES = 64 };

/* A multiple of every system's page. */
enum { OS_GRANULE_BYTES = 64 << 10 };

/* As much of a name as fits, with its NUL, cut between characters. */
static inline void copy_name(char *to, size_t capacity, const char *name)
{
    size_t size = strnlen(name, capacity - 1);
    while (size > 0 && ((unsigned char)name[size] & 0xC0) == 0x80)
        size--;
    memcpy(to, name, size);
    to[size] = '\0';
}

/* As strerror, without the locale's look-ups, which call malloc. */
const char *ztk_error_text(int error);

/* ---- Memory ---- */

/* As calloc and free, for a block that is freed as a thread ends, where Windows forbids the C library's heap. */
void *ztk_os_allocate(size_t size);
void ztk_os_free(void *block);

/* Zeroed private pages that cost nothing until touched; NULL on failure. */
void *ztk_os_map(size_t size);
void ztk_os_unmap(void *pages, size_t size);

/* The same, but not locked even after mlockall. */
void *ztk_os_map_unlocked(size_t size);

/* As ztk_os_map, for a pool. With `fd`, it is shared through *fd with whoever receives it: its size is sealed, and it
 * holds a lock on the file for as long as it is mapped, by which the receiver tells that this process has ended or
 * called exec. *can_grow tells whether parts of it may be unmapped now, and mapped again by ztk_os_grow_pool. */
void *ztk_os_map_pool(size_t size, int *fd, bool *can_grow);

/* Extends the part that ends at the offset *end, a multiple of 64 KiB, and updates that if it could. All callers pass
 * the same lock. Signal-safe, and keeps errno. */
void ztk_os_grow_pool(void *pages, uint32_t *end, uint32_t new_end, uint32_t *lock);

/* Zeroed memory that forks share, of which only the start stays mapped. NULL on failure, and where there is no fork. */
void *ztk_os_map_shared(size_t size, size_t mapped_size);

/* Extends the last mapped granule of such memory to that size. It moves to `place`, over what is mapped there, or with
 * NULL to wherever there is room. Returns where it is, or NULL. */
void *ztk_os_extend_shared(void *granule, size_t size, void *place);
bool ztk_os_can_extend_shared(void);

/* Moves mapped pages over those at `place`, in one step. False where the system cannot. */
bool ztk_os_move_pages(void *pages, size_t size, void *place);
void ztk_os_keep_from_forks(void *pages, size_t size);

/* Keeps a pool out of core dumps. */
void ztk_os_exclude_from_dumps(void *pages, size_t size);

/* Has the page read as zero in the child of any fork, even one that runs no fork handlers. */
void ztk_os_wipe_on_fork(void *page);

/* Maps a chunk's pages in one go rather than a fault at a time. Signal-safe. */
void ztk_os_prefault(void *pages, size_t size);

/* ---- Threads ---- */

typedef uintptr_t os_thread;
typedef uintptr_t os_key;

/* The thread starts with every signal blocked, so that it takes none of the program's. */
int ztk_os_thread_start(os_thread *thread, void *(*run)(void *), void *argument);

/* The same with a stack of about 1 MiB, since mlockall would lock all of the usual one. */
int ztk_os_small_thread_start(os_thread *thread, void *(*run)(void *), void *argument);

/* If either this or the start is inside DllMain, a thread that has not yet begun to run never does. */
void ztk_os_thread_join(os_thread thread);
bool ztk_os_thread_is_self(os_thread thread);

/* A copy of the client has at most one key with a function. */
int ztk_os_key_create(os_key *key, void (*at_thread_exit)(void *));
void ztk_os_key_delete(os_key key);
void *ztk_os_key_get(os_key key);
void ztk_os_key_set(os_key key, void *value);

/* These four are signal-safe. */
uint32_t ztk_os_thread_id(void);
bool ztk_os_thread_gone(uint32_t thread_id);
void ztk_os_own_thread_name(char name[OS_THREAD_NAME_BYTES]);
bool ztk_os_on_signal_stack(void);

/* The same of a thread in another process. False where the system cannot tell. */
bool ztk_os_other_thread_gone(uint32_t process_id, uint32_t thread_id);

/* Gives the system as much of the name as it takes. */
void ztk_os_name_own_thread(const char *name);
bool ztk_os_thread_name(uint32_t process_id, uint32_t thread_id, char name[OS_THREAD_NAME_BYTES]);

/* Whether every other thread of the process has ended, the main one by pthread_exit. */
bool ztk_os_last_thread(void);

/* Sleeps while *word is `expected`, for the given time or, where the system can, until woken. Signal-safe, and no
 * cancellation point. */
void ztk_os_wait(_Atomic uint32_t *word, uint32_t expected, uint64_t timeout_ns);
void ztk_os_wake(_Atomic uint32_t *word);
void ztk_os_nap(uint64_t duration_ns);

/* Holds off pthread_cancel around calls that would act on it. */
int ztk_os_cancel_hold(void);
void ztk_os_cancel_restore(int held);

/* ---- The process ---- */

uint32_t ztk_os_process_id(void);
uint32_t ztk_os_parent_id(void);
void ztk_os_process_name(char *name, size_t capacity);
void ztk_os_host_name(char *name, size_t capacity);

/* The same number before and after exec, and another in any other process. */
uint64_t ztk_os_process_identity(void);

/* False in the first moments of a process, while the loader still runs. */
bool ztk_os_environment_ready(void);

/* NULL when unset or empty, and always in a setuid program. */
const char *ztk_os_variable(const char *name);
void ztk_os_set_variable(const char *name, const char *value);

void ztk_os_on_fork(void (*before)(void), void (*in_parent)(void), void (*in_child)(void));

/* Whether the child of a fork may start threads only if its parent had just one, as under ThreadSanitizer. */
bool ztk_os_fork_needs_one_thread(void);
void ztk_os_on_quick_exit(void (*handler)(void));

/* Calls the handler with exit's status, where the system can and this code cannot be unloaded first. */
void ztk_os_on_exit(void (*handler)(int status, void *unused));

/* For a destructor of the program itself, which runs before those of its libraries. Returns whether the handler will be
 * called after them all. */
bool ztk_os_after_destructors(void (*handler)(int status, void *unused));

/* For a system that kills a process's threads before it runs a library's destructors: calls the handler before that,
 * where it can. */
void ztk_os_before_threads_are_killed(void (*handler)(void));

/* ---- Files ---- */

/* A descriptor that remembers what it stood for, since programs close descriptors that they did not open. */
typedef struct {
    int fd;
    bool open, regular, socket;
    uint64_t device, inode;
} os_handle;

bool ztk_os_handle_intact(const os_handle *handle);

/* Closes the descriptor only if it is still ours. */
void ztk_os_handle_close(os_handle *handle);

/* Opens or creates a file without emptying it. A new one is no more open than the file at `model`, if there is one.
 * Returns EWOULDBLOCK if another process is recording into it, or EBUSY where any that has it open keeps us out. */
int ztk_os_file_claim(os_handle *file, const char *path, const char *model);

/* Opens the same file again after the program has closed our descriptor. */
int ztk_os_file_reclaim(os_handle *file, const char *path);
bool ztk_os_file_read_start(const char *path, void *data, size_t size);

/* Moves a claimed file from the path to a name that must be new, and claims a new file with its mode in its place. */
int ztk_os_file_set_aside(os_handle *file, const char *path, const char *new_name);
bool ztk_os_file_exists(const char *path);

/* Whether a regular file has been removed, or has another size than was written to it. */
bool ztk_os_file_lost(const os_handle *file, uint64_t written_bytes);

/* What is written next comes after that size. */
int ztk_os_file_truncate(const os_handle *file, uint32_t size);
int ztk_os_write_all(int fd, const void *data, size_t size);

/* The same, but a failure raises neither SIGPIPE nor SIGXFSZ. Signal-safe. */
int ztk_os_write_quietly(int fd, const void *data, size_t size);
bool ztk_os_absolute_path(const char *path, char absolute[OS_PATH_BYTES]);

/* One line on standard error, past stdio, whose lock the program may hold. Never raises a signal. */
void ztk_os_print_error(const char *line, size_t size);

/* ---- Several copies of the client in one process ---- */

/* Each copy defines this variable. The platform marks it so that other copies can find it in any loaded module. */
extern struct client_copy ztk_this_copy;
void ztk_os_each_copy(void (*visit)(struct client_copy *copy, void *context), void *context);

/* Zeroed memory that outlives this module, and that ztk_os_anchor_find returns to a copy loaded later. */
void *ztk_os_anchor_create(size_t size);
void *ztk_os_anchor_find(void);

#endif
