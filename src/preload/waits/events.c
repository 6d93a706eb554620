/* The records of waits and wakes, and finding the functions that the wrappers hide. */
#include "client/events/emit.h"
#include "client/events/stacks.h"
#include "preload/waits/descriptors.h"

#include <dlfcn.h>

OS_THREAD_LOCAL bool has_waited;

void *find_wrapped(wrapped_function *f)
{
    /* The C library has only one version on some processors. */
    void *found = f->version && HAS_OLD_VERSIONS ? dlvsym(RTLD_NEXT, f->name, f->version) : preload_find_next(f->name);
    POKE(f->next, found);
    return found;
}

/* Now, since the first call of one may be in a signal's handler. */
__attribute__((constructor(102))) static void find_all_wrapped(void)
{
    extern HIDDEN wrapped_function first_wrapped[] __asm__("__start_ztk_wrapped");
    extern HIDDEN wrapped_function end_of_wrapped[] __asm__("__stop_ztk_wrapped");
    for (wrapped_function *f = first_wrapped; f < end_of_wrapped; f++) {
        if (!find_wrapped(f))
            dlerror();
    }
}

/* A thread is named after it has started, and one that is killed never tells its last name. */
static void refresh_thread_name(void)
{
    static OS_THREAD_LOCAL uint32_t records;
    records++;
    if (records < 8 || (records & (records - 1)) == 0)
        ztk_thread_sign_off();
}

/* False if nothing is to be recorded. Any copy of the client has the thread's writer busy while it waits for room. */
static bool enter(int *saved_errno)
{
    if (!waits_wanted())
        return false;
    *saved_errno = errno;
    preload_inside = true;
    /* Before our constructor, this may be a call of another copy that is starting, and that holds the lock for it. */
    bool recording = (ztk_this_copy.constructed ? ztk_current_session() : published_session()) != 0;
    const pool_writer *w = !recording ? NULL : own_writer() ? own_writer() : ztk_os_key_get(client()->writer_key);
    if (recording && !(w && PEEK(w->busy)))
        return true;
    preload_inside = false;
    errno = *saved_errno;
    return false;
}

static void leave(int saved_errno)
{
    preload_inside = false;
    errno = saved_errno;
}

static size_t spell_address(char *out, uintptr_t address)
{
    size_t size = 2;
    for (uintptr_t rest = address; rest != 0; rest >>= 4)
        size++;
    out[0] = '0';
    out[1] = 'x';
    for (size_t i = size; i-- > 2; address >>= 4)
        out[i] = "0123456789abcdef"[address & 15];
    return size;
}

static void record_begin(wrapped_call *call, wait_begin head, const void *address, int fd)
{
    int saved_errno;
    if (!enter(&saved_errno))
        return;
    struct {
        wait_begin head;
        code_address stack_and_name[STACK_LIMIT + WAIT_NAME_BYTES / sizeof(code_address)];
    } all;
    all.head = head;
    refresh_thread_name();
    uint32_t depth = ztk_unwind_stack(call->frame, all.stack_and_name);
    char *end = (char *)&all.stack_and_name[depth];
    end += address ? spell_address(end, (uintptr_t)address) : fd >= 0 ? name_descriptor(fd, end) : 0;
    emit_text(WORD_WAIT_BEGIN, call->site, (stored_text){(char *)&all, (uint32_t)(end - (char *)&all), depth});
    call->waiting = has_waited = true;
    leave(saved_errno);
}

void begin_wait(wrapped_call *call, const void *address, uint32_t holder)
{
    record_begin(call, (wait_begin){0, holder}, address, NO_DESCRIPTOR);
}

void begin_descriptor_wait(wrapped_call *call, int fd, uint64_t since_ticks)
{
    record_begin(call, (wait_begin){since_ticks, 0}, NULL, fd);
}

void end_wait_with(const wrapped_call *call, uint64_t object, uint64_t mutex, int fd)
{
    int saved_errno;
    if (!call->waiting || !enter(&saved_errno))
        return;
    struct {
        wait_end head;
        char name[WAIT_NAME_BYTES];
    } all;
    all.head = (wait_end){object, mutex};
    size_t size = sizeof all.head + (fd >= 0 ? name_descriptor(fd, all.name) : 0);
    counter_fence();
    emit_text(WORD_WAIT_END, call->site, (stored_text){(char *)&all, (uint32_t)size, 0});
    leave(saved_errno);
}

static ztk_site wake_site = {.name = "(wake)", .function = "", .file = ""};

void record_wake(uint64_t object)
{
    int saved_errno;
    if (!enter(&saved_errno))
        return;
    refresh_thread_name();
    emit_numbers(EVENT_WAKE, &wake_site, object, 0);
    leave(saved_errno);
}

void record_pair(event_kind kind, uint64_t first, uint64_t second)
{
    int saved_errno;
    if (!enter(&saved_errno))
        return;
    ztk_emit_slow(word_for_event(kind), &wake_site, first, second, NO_TEXT);
    leave(saved_errno);
}
