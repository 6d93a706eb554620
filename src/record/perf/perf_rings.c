#include "record/perf/perf_rings.h"

#include "platform/clock.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#if defined(__x86_64__)
#include <asm/perf_regs.h>
#endif

enum {
    LEAST_RING_BYTES = 16 << 10,
    STACK_COPY_BYTES = 512,
    UNWIND_COPY_BYTES = 16 << 10,
    UNWIND_RING_SHIFT = 2,
    READ_LOST = 1 << 4, /* PERF_FORMAT_LOST, from Linux 6.0 */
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
    bool unwind, old_kernel;
    bytes copies;
    VEC(found_record) found;
};

/* ---- Opening ---- */

bool kernel_setting(const char *name, long *value)
{
    char line[128];
    snprintf(line, sizeof line, "/proc/sys/kernel/%s", name);
    FILE *file = fopen(line, "re");
    bool found = file && fgets(line, sizeof line, file);
    if (file)
        fclose(file);
    *value = found ? strtol(line, NULL, 10) : 0;
    return found;
}

static bool explain_refusal(int code, error *e)
{
    /* First, since no setting can be read then either. */
    if (code == EMFILE)
        return fail(e, "it takes %d descriptors for each core, which is more than `ulimit -n` allows", RING_KINDS);
    long paranoid;
    if (!kernel_setting("perf_event_paranoid", &paranoid))
        return fail(e,
                    "perf_event_open failed (%s), and there is no setting kernel.perf_event_paranoid: the kernel lacks "
                    "CONFIG_PERF_EVENTS, or a sandbox hides it",
                    strerror(code));
    if ((code == EACCES || code == EPERM) && paranoid > 2)
        return fail(
            e, "kernel.perf_event_paranoid is %ld, and must be 2 or less: sudo sysctl kernel.perf_event_paranoid=2",
            paranoid);
    if (code == EACCES || code == EPERM || code == ENOSYS)
        return fail(e,
                    "perf_event_open was refused (%s), though kernel.perf_event_paranoid is %ld: a container's seccomp "
                    "profile or a security module forbids it; in Docker, add --cap-add PERFMON",
                    strerror(code), paranoid);
    return fail(e,
                "perf_event_open failed (%s); sampling needs Linux 4.17 or later, and kernel.perf_event_paranoid, now "
                "%ld, at 2 or less",
                strerror(code), paranoid);
}

static struct perf_event_attr attributes_of(const perf_rings *p, ring_kind kind, uint64_t period_ns)
{
    struct perf_event_attr a = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof a,
        .config = PERF_COUNT_SW_DUMMY,
        .sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME,
        .read_format = p->old_kernel ? 0 : READ_LOST,
        .disabled = 1,
        .inherit = 1,
        .enable_on_exec = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .exclude_callchain_kernel = 1,
        .sample_id_all = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
        .context_switch = kind == RING_SWITCHES,
    };
    if (kind == RING_TASKS) {
        a.mmap = a.mmap2 = a.comm = a.comm_exec = a.task = 1;
        a.build_id = !p->old_kernel;
    } else if (kind == RING_SAMPLES) {
        a.config = PERF_COUNT_SW_CPU_CLOCK;
        a.sample_period = period_ns;
        a.sample_type |= PERF_SAMPLE_CALLCHAIN;
#if defined(__x86_64__)
        a.sample_type |= PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
        a.sample_regs_user = 1U << PERF_REG_X86_BP | 1U << PERF_REG_X86_SP;
        a.sample_stack_user = p->unwind ? UNWIND_COPY_BYTES : STACK_COPY_BYTES;
#endif
    }
    return a;
}

static int open_event(perf_rings *p, ring_kind kind, uint64_t period_ns, pid_t pid, int core)
{
    for (;;) {
        struct perf_event_attr a = attributes_of(p, kind, period_ns);
        int fd = (int)syscall(SYS_perf_event_open, &a, pid, core, -1, PERF_FLAG_FD_CLOEXEC);
        if (fd >= 0 || errno != EINVAL || p->old_kernel)
            return fd;
        p->old_kernel = true;
    }
}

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
        r->bytes <<= p->unwind && r->kind == RING_SAMPLES ? UNWIND_RING_SHIFT : 0;
        void *mapping = mmap(NULL, p->page_bytes + r->bytes, PROT_READ | PROT_WRITE, MAP_SHARED, r->fd, 0);
        if (mapping == MAP_FAILED) {
            unmap_rings(p);
            return false;
        }
        r->page = mapping;
    }
    return true;
}

static bool open_rings(perf_rings *p, pid_t pid, uint64_t period_ns, error *e)
{
    for (int core = 0, cores = (int)sysconf(_SC_NPROCESSORS_CONF); core < cores; core++) {
        for (ring_kind kind = 0; kind < RING_KINDS; kind++) {
            int fd = open_event(p, kind, period_ns, pid, core);
            /* ENODEV is of a core that is switched off. */
            if (fd < 0 && (errno != ENODEV || (core == cores - 1 && p->rings.count == 0)))
                return explain_refusal(errno, e);
            if (fd >= 0)
                *vec_add(&p->rings) = (ring){fd, kind, (uint32_t)core, .last_ns = ztk_os_monotonic_ns()};
        }
    }
    for (unsigned halvings = 0; ring_shapes[RING_SAMPLES].bytes >> halvings >= LEAST_RING_BYTES; halvings++) {
        if (map_rings(p, halvings))
            return true;
    }
    return fail(e, "there is no locked memory left for its buffers: raise kernel.perf_event_mlock_kb, or `ulimit -l`");
}

perf_rings *perf_rings_open(pid_t pid, uint64_t period_ns, bool unwind, error *e)
{
    perf_rings *p = NEW(perf_rings);
    p->unwind = unwind;
    p->page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    if (open_rings(p, pid, period_ns, e))
        return p;
    perf_rings_close(p);
    return NULL;
}

void perf_rings_close(perf_rings *p)
{
    if (!p)
        return;
    unmap_rings(p);
    vec_each (const ring, r, &p->rings)
        close(r->fd);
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

static void decode_sample(scanner *in, kernel_record *out, uint64_t addresses[STACK_LIMIT])
{
    scan_pair(in, &out->pid, &out->tid);
    ztk_scan_u64(in);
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
static bool decode(text record, kernel_record *out, uint64_t addresses[STACK_LIMIT])
{
    struct perf_event_header header;
    memcpy(&header, record.data, sizeof header);
    scanner in = scanner_of((text){record.data + sizeof header, record.size - sizeof header});
    switch (header.type) {
    case PERF_RECORD_SAMPLE:
        out->kind = KERNEL_SAMPLE;
        decode_sample(&in, out, addresses);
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
        if (header.size < sizeof header + TRAILER_BYTES) {
            tail = head;
            break;
        }
        copy_out(p, r, tail, header.size);
        uint64_t time_ns =
            load_u64(p->copies.data + offset + (header.type == PERF_RECORD_SAMPLE ? 16 : header.size - 8));
        if (time_ns - until_ns < NS_PER_S)
            break;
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

/* The kernel tells of a loss only with the next record that fits, and after the last there is none. */
static void tell_last_losses(const perf_rings *p, kernel_handler *handle, void *context)
{
    vec_each (const ring, r, &p->rings) {
        uint64_t counts[2];
        if (read(r->fd, counts, sizeof counts) == sizeof counts && counts[1] > r->lost)
            handle(context, &(kernel_record){.kind = KERNEL_LOST,
                                             .ring = r->kind,
                                             .time_ns = ztk_os_monotonic_ns(),
                                             .other_ns = r->last_ns,
                                             .count = counts[1] - r->lost});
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
        if (found->size == 0 || decode((text){p->copies.data + found->offset, found->size}, &record, addresses))
            handle(context, &record);
        found->ring->lost += record.count;
    }
    if (last)
        tell_last_losses(p, handle, context);
    return filling;
}
