#include "record/perf/perf_rings.h"

#include "platform/clock.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    LEAST_RING_BYTES = 16 << 10,
    UNWIND_RING_SHIFT = 2,
    TRAILER_BYTES = 16, /* the process, the thread and the time, which end all records but samples */
};

static const struct {
    size_t bytes;
    size_t
        record_bytes; /* with less room than this, the ring may have dropped one; only samples need no such warning */
} ring_shapes[RING_KINDS] = {
    [RING_SAMPLES] = {1 << 20, 0}, [RING_SWITCHES] = {512 << 10, 64}, [RING_TASKS] = {128 << 10, 4352}};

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

struct perf_rings {
    VEC(ring) rings;
    size_t page_bytes;
    event_settings settings;
    uint64_t start_ns; /* earlier records are dropped */
    bool overlapping;  /* a thread may have both an inherited event and one of its own */
    map sources;       /* then, by thread and ring, the one event whose records count */
    bytes copies;
    VEC(found_record) found;
};

/* ---- Opening ---- */

static void unmap_rings(perf_rings *p)
{
    vec_each (ring, r, &p->rings) {
        if (r->page)
            munmap(r->page, p->page_bytes + r->bytes);
        r->page = NULL;
    }
}

static bool map_rings(perf_rings *p, unsigned halvings)
{
    vec_each (ring, r, &p->rings) {
        r->bytes = (size_t)max_u64(ring_shapes[r->kind].bytes >> halvings, max_u64(LEAST_RING_BYTES, p->page_bytes));
        r->bytes <<= p->settings.unwind && r->kind == RING_SAMPLES ? UNWIND_RING_SHIFT : 0;
        void *mapping = mmap(NULL, p->page_bytes + r->bytes, PROT_READ | PROT_WRITE, MAP_SHARED, r->fd, 0);
        if (mapping == MAP_FAILED) {
            unmap_rings(p);
            return false;
        }
        r->page = mapping;
    }
    return true;
}

static bool open_rings(perf_rings *p, const id_list *cores, pid_t pid, event_start start, error *e)
{
    vec_each (const uint32_t, core, cores) {
        for (ring_kind kind = 0; kind < RING_KINDS; kind++) {
            int fd = perf_event_start(&p->settings, kind, start, pid, *core);
            if (fd < 0)
                return explain_refused_event(errno, e);
            *vec_add(&p->rings) = (ring){fd, kind, *core, .last_ns = ztk_os_monotonic_ns()};
        }
    }
    for (unsigned halvings = 0; ring_shapes[RING_SAMPLES].bytes >> halvings >= LEAST_RING_BYTES; halvings++) {
        if (map_rings(p, halvings))
            return true;
    }
    return fail(e, "there is no locked memory left for its buffers: raise kernel.perf_event_mlock_kb, or `ulimit -l`");
}

perf_rings *perf_rings_open(pid_t child, uint64_t period_ns, bool unwind, error *e)
{
    perf_rings *p = NEW(perf_rings);
    p->settings = (event_settings){.period_ns = period_ns, .unwind = unwind, .with_ids = child == 0};
    p->page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    id_list cores = online_cores();
    bool opened = open_rings(p, &cores, child, child ? START_AT_EXEC : START_NEVER, e);
    vec_free(&cores);
    if (opened)
        return p;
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

void perf_rings_close(perf_rings *p)
{
    if (!p)
        return;
    unmap_rings(p);
    vec_each (ring, r, &p->rings) {
        vec_each (const int, writer, &r->writers)
            close(*writer);
        vec_free(&r->writers);
        close(r->fd);
    }
    map_free(&p->sources);
    vec_free(&p->rings);
    vec_free(&p->found);
    ztk_bytes_free(&p->copies);
    free(p);
}

/* ---- Decoding, by the layouts in <linux/perf_event.h> ---- */

static void scan_pair(scanner *in, uint32_t *first, uint32_t *second)
{
    uint64_t both = ztk_scan_u64(in);
    *first = (uint32_t)both;
    *second = (uint32_t)(both >> 32);
}

static void decode_sample(scanner *in, size_t id_bytes, kernel_record *out, uint64_t addresses[STACK_LIMIT])
{
    scan_pair(in, &out->pid, &out->tid);
    ztk_scan_bytes(in, sizeof out->time_ns + id_bytes);
    raw_stack *stack = &out->stack;
    stack->addresses = addresses;
    for (uint64_t left = ztk_scan_u64(in); left > 0 && !in->failed; left--) {
        uint64_t address = ztk_scan_u64(in);
        if (address < (uint64_t)PERF_CONTEXT_MAX && stack->count < STACK_LIMIT) {
            addresses[stack->count] = address - (stack->count > 0);
            stack->count++;
        }
    }
    if (scanner_more(in) && ztk_scan_u64(in) == PERF_SAMPLE_REGS_ABI_64) {
        stack->frame_pointer = ztk_scan_u64(in);
        stack->stack_pointer = ztk_scan_u64(in);
        stack->top = ztk_scan_bytes(in, ztk_scan_u64(in));
        stack->top.size = (size_t)min_u64(stack->top.size, ztk_scan_u64(in));
    }
}

static void decode_mapping(scanner *in, uint16_t misc, file_mapping *out)
{
    out->start = ztk_scan_u64(in);
    out->end = out->start + ztk_scan_u64(in);
    out->file_offset = ztk_scan_u64(in);
    text file = ztk_scan_bytes(in, 24);
    if (!in->failed && misc & PERF_RECORD_MISC_MMAP_BUILD_ID)
        ztk_identity_of_build(file.data + 4, (size_t)min_u64((uint8_t)file.data[0], 20), out->identity);
    else if (!in->failed)
        out->inode = load_u64(file.data + 8);
    ztk_scan_u64(in);
    out->path = in->at;
}

/* False for a kind that is of no use here. */
static bool decode(text record, size_t id_bytes, kernel_record *out, uint64_t addresses[STACK_LIMIT])
{
    struct perf_event_header header;
    memcpy(&header, record.data, sizeof header);
    scanner in = scanner_of((text){record.data + sizeof header, record.size - sizeof header});
    switch (header.type) {
    case PERF_RECORD_SAMPLE:
        out->kind = KERNEL_SAMPLE;
        decode_sample(&in, id_bytes, out, addresses);
        break;
    case PERF_RECORD_SWITCH:
        out->kind = KERNEL_SWITCH;
        scan_pair(&in, &out->pid, &out->tid);
        out->state = header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT ? THREAD_PREEMPTED : THREAD_BLOCKED;
        out->state = header.misc & PERF_RECORD_MISC_SWITCH_OUT ? out->state : THREAD_RUNNING;
        break;
    case PERF_RECORD_FORK:
    case PERF_RECORD_EXIT:
        out->kind = header.type == PERF_RECORD_FORK ? KERNEL_FORK : KERNEL_EXIT;
        scan_pair(&in, &out->pid, &out->parent_pid);
        scan_pair(&in, &out->tid, &out->parent_tid);
        break;
    case PERF_RECORD_COMM:
        out->kind = header.misc & PERF_RECORD_MISC_COMM_EXEC ? KERNEL_EXEC : KERNEL_NAME;
        scan_pair(&in, &out->pid, &out->tid);
        out->name = in.at;
        break;
    case PERF_RECORD_MMAP2:
        out->kind = KERNEL_MAPPING;
        scan_pair(&in, &out->pid, &out->tid);
        decode_mapping(&in, header.misc, &out->mapping);
        break;
    case PERF_RECORD_LOST:
        out->kind = KERNEL_LOST;
        ztk_scan_u64(&in);
        out->count = ztk_scan_u64(&in);
        break;
    case PERF_RECORD_THROTTLE:
        out->kind = KERNEL_THROTTLE;
        break;
    default:
        return false;
    }
    return !in.failed;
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
        const char *origin = origin_of(p, p->copies.data + found->offset);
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
    ztk_bytes_append(&p->copies, data + start, before_end);
    ztk_bytes_append(&p->copies, data, size - before_end);
}

/* Copies the ring's records from before `until_ns`, and frees their room. Returns how many bytes it held. */
static uint64_t sweep(perf_rings *p, ring *r, uint64_t until_ns)
{
    /* Acquire and release: they pair with the kernel's barriers on the head and the tail. */
    uint64_t head = __atomic_load_n(&r->page->data_head, __ATOMIC_ACQUIRE);
    uint64_t tail = r->page->data_tail;
    uint64_t held = head - tail;
    for (struct perf_event_header header; tail < head; tail += header.size) {
        /* Records are whole words, so a header never wraps round. */
        memcpy(&header, (const char *)r->page + p->page_bytes + tail % r->bytes, sizeof header);
        size_t offset = p->copies.size;
        if (header.size < sizeof header + TRAILER_BYTES + id_bytes_of(p)) {
            tail = head;
            break;
        }
        copy_out(p, r, tail, header.size);
        uint64_t time_ns = load_u64(origin_of(p, p->copies.data + offset) + 8);
        if (time_ns - until_ns < NS_PER_S)
            break;
        if (time_ns < p->start_ns)
            continue;
        *vec_add(&p->found) = (found_record){time_ns, r->last_ns, offset, header.size, r};
        r->last_ns = time_ns;
    }
    __atomic_store_n(&r->page->data_tail, tail, __ATOMIC_RELEASE);
    if (held + ring_shapes[r->kind].record_bytes > r->bytes)
        *vec_add(&p->found) = (found_record){r->last_ns, ztk_os_monotonic_ns(), p->copies.size, 0, r};
    return held;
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
    /* Whatever led to a record from before now was in its own ring before now, so the sweep finds that too. */
    uint64_t now_ns = ztk_os_monotonic_ns();
    bool filling = false;
    p->copies.size = p->found.count = 0;
    vec_each (ring, r, &p->rings)
        filling |= sweep(p, r, now_ns) > r->bytes / 16;
    vec_sort(&p->found, earliest_first);
    vec_each (const found_record, found, &p->found) {
        uint64_t addresses[STACK_LIMIT];
        kernel_record record = {KERNEL_GAP, found->ring->kind, found->time_ns, found->other_ns,
                                .core = found->ring->core};
        if (found->size == 0 ||
            (decode((text){p->copies.data + found->offset, found->size}, id_bytes_of(p), &record, addresses) &&
             !is_duplicate(p, found, &record)))
            handle(context, &record);
        found->ring->lost += record.count;
    }
    if (last)
        tell_last_losses(p, handle, context);
    return filling;
}
