#include "record/perf/perf_rings.h"

#include "platform/clock.h"
#include "platform/os.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    TRAILER_BYTES = 16, /* the process, the thread and the time, which end all records but samples */
    ALL_SAMPLE_RINGS_KIB = 256 << 10,
    WAITING_LIMIT_BYTES = 64 << 20,

    LEAST_COPY_BYTES = 512,
    MOST_COPY_BYTES = 62 << 10, /* a record has 64 KiB at most */
    USUAL_COPY_BYTES = 16 << 10,
};

/* In KiB, to be tried in turn. By default a user may lock 516 for each core, and a process 8,192 more. */
static const uint32_t ring_sizes[][RING_KINDS] = {{4096, 512, 128}, {4096, 256, 128}, {2048, 256, 128},
                                                  {1024, 256, 128}, {512, 128, 64},   {512, 64, 32},
                                                  {256, 128, 64},   {128, 32, 16},    {16, 16, 16}};

/* With less room than this, a ring may have dropped a record. Only samples need no such warning. */
static const size_t longest_record[RING_KINDS] = {[RING_SWITCHES] = 64, [RING_TASKS] = 4352};

typedef struct {
    int fd;
    ring_kind kind;
    uint32_t core;
    struct perf_event_mmap_page *page;
    size_t bytes;
    uint64_t last_ns, lost;
    VEC(int) writers; /* the events of a running process's threads */
} ring;

/* A record in `copies`, or if it has no size a gap. */
typedef struct {
    uint64_t time_ns, other_ns;
    size_t offset, size;
    ring *ring;
} found_record;

typedef struct {
    bytes copies;
    VEC(found_record) found;
} record_list;

struct perf_rings {
    VEC(ring) rings;
    size_t page_bytes;
    event_settings settings;
    uint64_t start_ns; /* earlier records are dropped */
    bool overlapping;  /* a thread may have both an inherited event and one of its own */
    map sources;       /* then, by thread and ring, the one event whose records count */
    record_list taken;

    /* A ring holds only moments of samples, and the recorder may be busy for longer. So a thread empties them too. */
    os_thread collector;
    int stop_collector;   /* an eventfd, or -1 while there is no such thread */
    pthread_mutex_t lock; /* over what follows, and the rings' tails and times */
    record_list waiting;
};

/* ---- Opening ---- */

static void close_rings(perf_rings *p)
{
    vec_each (ring, r, &p->rings) {
        vec_each (const int, writer, &r->writers)
            close(*writer);
        vec_free(&r->writers);
        if (r->page)
            munmap(r->page, p->page_bytes + r->bytes);
        close(r->fd);
    }
    vec_free(&p->rings);
}

/* A sample takes the room for a whole copy in its ring, however small the stack. So a larger copy means fewer cut
 * stacks, and less time before samples are lost: 60 ms; or 30 if the usual copy needs it; or 8 with `unwind`. */
static void choose_sizes(perf_rings *p, const uint32_t kib[RING_KINDS], bool unwind)
{
    event_settings *s = &p->settings;
    for (ring_kind kind = 0; kind < RING_KINDS; kind++)
        s->ring_bytes[kind] = (uint32_t)max_u64(kib[kind] << 10, p->page_bytes);
    uint64_t room = s->ring_bytes[RING_SAMPLES] * s->period_ns;
    uint64_t copy = max_u64(room / MILLISECONDS(unwind ? 8 : 60), min_u64(room / MILLISECONDS(30), USUAL_COPY_BYTES));
    copy = min_u64(min_u64(copy, s->ring_bytes[RING_SAMPLES] / 8), MOST_COPY_BYTES);
    s->copied_bytes = (uint32_t)max_u64(copy - copy % LEAST_COPY_BYTES, LEAST_COPY_BYTES);
}

/* Returns 0, or an errno; or -1 if they cannot be mapped. */
static int open_rings(perf_rings *p, const id_list *cores, pid_t child)
{
    vec_each (const uint32_t, core, cores) {
        for (ring_kind kind = p->settings.period_ns ? RING_SAMPLES : RING_SWITCHES; kind < RING_KINDS; kind++) {
            int fd = perf_event_start(&p->settings, kind, child ? START_AT_EXEC : START_NEVER, child, *core);
            if (fd < 0)
                return errno;
            size_t size = p->settings.ring_bytes[kind];
            void *page = mmap(NULL, p->page_bytes + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
            *vec_add(&p->rings) =
                (ring){fd, kind, *core, page == MAP_FAILED ? NULL : page, size, .last_ns = ztk_os_monotonic_ns()};
            if (page == MAP_FAILED)
                return -1;
        }
    }
    return 0;
}

perf_rings *perf_rings_open(pid_t child, uint64_t period_ns, bool unwind, error *e)
{
    perf_rings *p = NEW(perf_rings);
    long most;
    most = kernel_setting("perf_event_max_stack", &most) && most < STACK_LIMIT ? most : STACK_LIMIT;
    p->settings = (event_settings){.period_ns = period_ns, .most_addresses = (uint32_t)most, .with_ids = child == 0};
    p->page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    p->stop_collector = -1;
    pthread_mutex_init(&p->lock, NULL);
    id_list cores = online_cores();
    int code = -1;
    for (size_t i = 0; i < COUNT_OF(ring_sizes) && code < 0; i++) {
        close_rings(p);
        choose_sizes(p, ring_sizes[i], unwind);
        if (ring_sizes[i][RING_SAMPLES] * cores.count <= ALL_SAMPLE_RINGS_KIB)
            code = open_rings(p, &cores, child);
    }
    vec_free(&cores);
    if (code == 0)
        return p;
    if (code > 0)
        explain_refused_event(code, e);
    else
        fail(e, "there is no locked memory left for its buffers: raise kernel.perf_event_mlock_kb, or `ulimit -l`");
    perf_rings_close(p);
    return NULL;
}

int perf_rings_add_thread(perf_rings *p, pid_t thread, bool may_have_inherited)
{
    p->overlapping |= may_have_inherited;
    vec_each (ring, r, &p->rings) {
        int fd = perf_event_start(&p->settings, r->kind, START_NOW, thread, r->core);
        if (fd < 0)
            return errno;
        *vec_add(&r->writers) = fd;
        if (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, r->fd) != 0)
            return errno;
    }
    perf_rings_restart(p);
    return 0;
}

uint64_t perf_rings_restart(perf_rings *p)
{
    vec_each (ring, r, &p->rings)
        __atomic_store_n(&r->page->data_tail, __atomic_load_n(&r->page->data_head, __ATOMIC_ACQUIRE), __ATOMIC_RELEASE);
    p->start_ns = ztk_os_monotonic_ns();
    vec_each (ring, r, &p->rings)
        r->last_ns = p->start_ns;
    return p->start_ns;
}

uint32_t perf_rings_count(const perf_rings *p)
{
    return p->rings.count;
}

static void stop_collecting(perf_rings *p)
{
    if (p->stop_collector < 0)
        return;
    eventfd_write(p->stop_collector, 1);
    ztk_os_thread_join(p->collector);
    close(p->stop_collector);
    p->stop_collector = -1;
}

void perf_rings_close(perf_rings *p)
{
    if (!p)
        return;
    stop_collecting(p);
    close_rings(p);
    map_free(&p->sources);
    vec_free(&p->waiting.found);
    vec_free(&p->taken.found);
    ztk_bytes_free(&p->waiting.copies);
    ztk_bytes_free(&p->taken.copies);
    pthread_mutex_destroy(&p->lock);
    free(p);
}

/* ---- Reading ---- */

static size_t id_bytes_of(const perf_rings *p)
{
    return p->settings.with_ids ? sizeof(uint64_t) : 0;
}

/* Where a record has the process and the thread that caused it, then its time, and then any id. */
static const char *origin_of(const perf_rings *p, const char *record)
{
    struct perf_event_header header;
    memcpy(&header, record, sizeof header);
    return record + (header.type == PERF_RECORD_SAMPLE ? sizeof header : header.size - TRAILER_BYTES - id_bytes_of(p));
}

/* Each of a thread's events tells of all that it does, so the first to be heard from is enough. */
static bool is_duplicate(perf_rings *p, const found_record *found, const kernel_record *record)
{
    if (!p->overlapping || record->kind == KERNEL_LOST)
        return false;
    if (record->kind != KERNEL_EXIT) {
        const char *origin = origin_of(p, p->taken.copies.data + found->offset);
        uint64_t key = load_u64(origin) >> 32 << 32 | (uint64_t)(found->ring - p->rings.items);
        uint64_t id = load_u64(origin + TRAILER_BYTES);
        uint64_t source = map_get(&p->sources, key);
        if (source != 0 && source != id)
            return true;
        map_set(&p->sources, key, id);
    }
    for (uint32_t i = 0; (record->kind == KERNEL_EXIT || record->kind == KERNEL_FORK) && i < p->rings.count; i++)
        map_remove(&p->sources, (uint64_t)record->tid << 32 | i);
    return false;
}

static void copy_out(perf_rings *p, const ring *r, uint64_t position, size_t size)
{
    const char *data = (const char *)r->page + p->page_bytes;
    size_t start = (size_t)(position % r->bytes);
    size_t before_end = (size_t)min_u64(size, r->bytes - start);
    ztk_bytes_append(&p->waiting.copies, data + start, before_end);
    ztk_bytes_append(&p->waiting.copies, data, size - before_end);
}

/* Records are whole words, so a word never wraps round. */
static uint64_t word_at(const perf_rings *p, const ring *r, uint64_t position)
{
    return load_u64((const char *)r->page + p->page_bytes + position % r->bytes);
}

/* A sample with a copy of the stack ends with the room for that, and then the count of the bytes that were filled. */
static size_t useful_bytes(const perf_rings *p, const ring *r, uint64_t position, struct perf_event_header header)
{
    if (header.type != PERF_RECORD_SAMPLE)
        return header.size;
    uint64_t at = sizeof header + TRAILER_BYTES + id_bytes_of(p);
    at += sizeof at * (1 + word_at(p, r, position + at));
    if (at >= header.size || word_at(p, r, position + at) != PERF_SAMPLE_REGS_ABI_64)
        return header.size;
    at += sizeof at * (2 + REGISTER_COUNT);
    return (size_t)min_u64(at + word_at(p, r, position + header.size - sizeof at), header.size);
}

/* Copies the ring's records from before `until_ns`, and frees their room. Returns how many bytes it held. */
static uint64_t sweep(perf_rings *p, ring *r, uint64_t until_ns)
{
    /* Acquire and release: they pair with the kernel's barriers on the head and the tail. */
    uint64_t head = __atomic_load_n(&r->page->data_head, __ATOMIC_ACQUIRE);
    uint64_t tail = r->page->data_tail;
    uint64_t held = head - tail;
    for (struct perf_event_header header; tail < head; tail += header.size) {
        memcpy(&header, &(uint64_t){word_at(p, r, tail)}, sizeof header);
        size_t offset = p->waiting.copies.size;
        if (header.size < sizeof header + TRAILER_BYTES + id_bytes_of(p)) {
            tail = head;
            break;
        }
        size_t size = useful_bytes(p, r, tail, header);
        copy_out(p, r, tail, size);
        uint64_t time_ns = load_u64(origin_of(p, p->waiting.copies.data + offset) + 8);
        if (time_ns - until_ns < NS_PER_S)
            break;
        if (time_ns < p->start_ns)
            continue;
        *vec_add(&p->waiting.found) = (found_record){time_ns, r->last_ns, offset, size, r};
        r->last_ns = time_ns;
    }
    __atomic_store_n(&r->page->data_tail, tail, __ATOMIC_RELEASE);
    if (held + longest_record[r->kind] > r->bytes)
        *vec_add(&p->waiting.found) = (found_record){r->last_ns, ztk_os_monotonic_ns(), p->waiting.copies.size, 0, r};
    return held;
}

/* Whatever led to a record from before now was in its own ring before now, so the sweep finds that too. Returns whether
 * a ring was filling fast. */
static bool sweep_all(perf_rings *p)
{
    uint64_t now_ns = ztk_os_monotonic_ns();
    bool filling = false;
    vec_each (ring, r, &p->rings)
        filling |= sweep(p, r, now_ns) > r->bytes / (r->kind == RING_SAMPLES ? 4 : 16);
    return filling;
}

static void *collect(void *context)
{
    perf_rings *p = context;
    VEC(struct pollfd) watched = {0};
    *vec_add(&watched) = (struct pollfd){p->stop_collector, POLLIN, 0};
    vec_each (const ring, r, &p->rings)
        *vec_add(&watched) = (struct pollfd){r->fd, POLLIN, 0};
    while (poll(watched.items, watched.count, -1) < 0 ? errno == EINTR : watched.items[0].revents == 0) {
        vec_each (struct pollfd, each, &watched)
            each->fd = each->revents & POLLHUP ? -1 : each->fd;
        pthread_mutex_lock(&p->lock);
        if (p->waiting.copies.size < WAITING_LIMIT_BYTES)
            sweep_all(p);
        pthread_mutex_unlock(&p->lock);
    }
    vec_free(&watched);
    return NULL;
}

void perf_rings_collect(perf_rings *p)
{
    p->stop_collector = eventfd(0, EFD_CLOEXEC);
    if (p->stop_collector >= 0 && ztk_os_thread_start(&p->collector, collect, p) != 0) {
        close(p->stop_collector);
        p->stop_collector = -1;
    }
}

static int earliest_first(const void *left, const void *right)
{
    const found_record *a = left;
    const found_record *b = right;
    return a->time_ns != b->time_ns ? COMPARE(a->time_ns, b->time_ns) : COMPARE(a->offset, b->offset);
}

static uint64_t lost_by(int event)
{
    uint64_t counts[2];
    return read(event, counts, sizeof counts) == sizeof counts ? counts[1] : 0;
}

/* The kernel tells of a loss only with the next record that fits, and after the last there is none. */
static void tell_last_losses(const perf_rings *p, kernel_handler *handle, void *context)
{
    vec_each (const ring, r, &p->rings) {
        uint64_t lost = lost_by(r->fd);
        vec_each (const int, writer, &r->writers)
            lost += lost_by(*writer);
        if (lost > r->lost)
            handle(context, &(kernel_record){.kind = KERNEL_LOST,
                                             .ring = r->kind,
                                             .time_ns = ztk_os_monotonic_ns(),
                                             .other_ns = r->last_ns,
                                             .count = lost - r->lost});
    }
}

bool perf_rings_read(perf_rings *p, bool last, kernel_handler *handle, void *context)
{
    if (last)
        stop_collecting(p);
    record_list emptied = p->taken;
    emptied.copies.size = emptied.found.count = 0;
    pthread_mutex_lock(&p->lock);
    bool filling = p->waiting.found.count > 0;
    filling |= sweep_all(p);
    p->taken = p->waiting;
    p->waiting = emptied;
    pthread_mutex_unlock(&p->lock);
    vec_sort(&p->taken.found, earliest_first);
    vec_each (const found_record, found, &p->taken.found) {
        uint64_t addresses[STACK_LIMIT];
        kernel_record record = {KERNEL_GAP, found->ring->kind, found->time_ns, found->other_ns,
                                .core = found->ring->core};
        if (found->size == 0 || (decode_record((text){p->taken.copies.data + found->offset, found->size}, &p->settings,
                                               &record, addresses) &&
                                 !is_duplicate(p, found, &record)))
            handle(context, &record);
        found->ring->lost += record.count;
    }
    if (last)
        tell_last_losses(p, handle, context);
    return filling;
}
