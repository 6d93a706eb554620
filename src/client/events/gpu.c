/* GPU contexts. The program's side hands out queries and passes readings on; the drain makes zones of them. */
#include "zonetick/gpu.h"

#include "client/events/writer.h"
#include "format/pool_gpu.h"

#include <errno.h>
#include <stdlib.h>

_Static_assert(ZTK_GPU_MOST_ZONES == GPU_SLOT_LIMIT && ZTK_GPU_FLAT == GPU_FLAG_FLAT, "the header states the format's");

enum { CALIBRATION_LASTS_MS = 100 };

/* A slot's `progress`. The two lowest bits say which of its timestamps have come. */
enum { HAS_ENDED = 4, IS_WHOLE = 7 };

typedef struct {
    uint64_t ticks[2];
    uint32_t serial, inside;
    uint32_t session, disjoints; /* as they were at its begin; a session of 0 has no record of it */
    _Atomic uint32_t progress;
} slot;

/* What every recording has to be told. */
typedef struct {
    gpu_record description, calibration;
    size_t name_size;
    char name[GPU_TEXT_LIMIT];
} context_facts;

struct ztk_gpu {
    uint64_t id;
    uint32_t zones, flags;
    _Atomic uint32_t serial, disjoints;
    _Atomic uint32_t told_session;
    _Atomic uint32_t calibrated_ms;
    _Atomic uint32_t lock; /* over the next two */
    uint32_t noted_session;
    context_facts facts;
    char note[GPU_TEXT_LIMIT + 1];
    _Atomic uint32_t taken[GPU_SLOT_LIMIT / 32];
    slot slots[];
};

static ztk_site context_site = {.name = "GPU"};

/* False if it was not written for that session. */
static bool put(const ztk_gpu *gpu, uint32_t session, ztk_site *site, gpu_record content, stored_text t)
{
    pool_writer *w = session && session == ztk_current_session() ? ztk_writer_enter(session, stack_pointer()) : NULL;
    if (!w)
        return false;
    if (t.size > TEXT_LIMIT - sizeof content)
        t = (stored_text){t.data, TEXT_LIMIT - sizeof content, TEXT_WAS_CUT};
    content.context = gpu->id;
    uint32_t id = ztk_site_register(client(), site ? site : &context_site);
    bool counted = content.step >= GPU_SUBMIT && content.step <= GPU_DROPPED;
    record r;
    /* Its time must come after that of what another thread has just done to the slot. */
    counter_fence();
    bool room = ztk_record_reserve(w, sized_record_bytes(sizeof content + t.size), counted ? 0 : RECORD_UNCOUNTED, &r);
    if (room) {
        record_set_head(&r, id + WORD_GPU);
        record_set_value(&r, (uint64_t)t.flags << 32 | (sizeof content + t.size));
        memcpy(&r.halves[4], &content, sizeof content);
        memcpy((char *)&r.halves[4] + sizeof content, t.data, t.size);
        record_commit(w, &r);
    }
    writer_leave(w);
    return room;
}

static bool put_plain(const ztk_gpu *gpu, uint32_t session, gpu_record content)
{
    return put(gpu, session, NULL, content, text_to_store("", 0));
}

static void lock_facts(ztk_gpu *gpu)
{
    while (atomic_exchange_explicit(&gpu->lock, 1, memory_order_acquire))
        ztk_os_nap(NS_PER_US);
}

static void unlock_facts(ztk_gpu *gpu)
{
    atomic_store_explicit(&gpu->lock, 0, memory_order_release);
}

/* The session being recorded, once it has been told of the context; or 0. What found no room is tried again. */
static uint32_t told_session(ztk_gpu *gpu)
{
    uint32_t session = gpu ? ztk_current_session() : 0;
    if (session == 0 || atomic_load(&gpu->told_session) == session)
        return session;
    lock_facts(gpu);
    const context_facts *facts = &gpu->facts;
    bool told = put(gpu, session, NULL, facts->description, text_to_store(facts->name, facts->name_size));
    if (told && gpu->note[0] && gpu->noted_session != session) {
        told = put(gpu, session, NULL, (gpu_record){.step = GPU_NOTE}, text_to_store(gpu->note, strlen(gpu->note)));
        gpu->noted_session = told ? session : 0;
    }
    if (told && (facts->calibration.step != GPU_CALIBRATE || put_plain(gpu, session, facts->calibration)))
        atomic_store(&gpu->told_session, session);
    unlock_facts(gpu);
    return session;
}

/* Returns how much it kept, which never ends inside a character. */
static size_t keep_short_text(char to[GPU_TEXT_LIMIT], const char *from, size_t size)
{
    size_t kept = from ? (size_t)min_u64(size, GPU_TEXT_LIMIT) : 0;
    while (kept > 0 && kept < size && (from[kept] & 0xC0) == 0x80)
        kept--;
    if (kept > 0)
        memcpy(to, from, kept);
    return kept;
}

uint64_t ztk_gpu_now(void)
{
    return ztk_os_monotonic_ns();
}

ztk_gpu *ztk_gpu_create(const ztk_gpu_options *given)
{
    if (!given || given->size < offsetof(ztk_gpu_options, flags) + sizeof given->flags)
        return NULL;
    /* What an older header's struct lacks has its default. */
    ztk_gpu_options known = ZTK_GPU_OPTIONS_INIT;
    const ztk_gpu_options *options = memcpy(&known, given, (size_t)min_u64(given->size, sizeof known));
    if (options->zones > GPU_SLOT_LIMIT ||
        (options->zones > 0 && (options->counter_bits < 8 || options->counter_bits > 64 ||
                                !(options->ns_per_tick >= 1e-3 && options->ns_per_tick <= 1e6))))
        return NULL;
    int saved_errno = errno;
    ztk_gpu *gpu = calloc(1, sizeof *gpu + options->zones * sizeof(slot));
    errno = saved_errno;
    if (!gpu)
        return NULL;
    uint64_t birth[] = {(uintptr_t)gpu, ztk_gpu_now()};
    gpu->id = ztk_hash((text){(const char *)birth, sizeof birth});
    gpu->zones = options->zones;
    gpu->flags = options->flags;
    gpu->facts.description = (gpu_record){.numbers = {bits_of_real(options->ns_per_tick)},
                                          .serial = options->counter_bits,
                                          .slot = options->flags & GPU_FLAG_FLAT,
                                          .step = GPU_DESCRIBE};
    keep_short_text(gpu->note, options->note, text_of(options->note).size);
    text name = text_of(options->name ? options->name : "GPU");
    ztk_gpu_rename(gpu, name.data, name.size);
    return gpu;
}

void ztk_gpu_destroy(ztk_gpu *gpu)
{
    put_plain(gpu, told_session(gpu), (gpu_record){.step = GPU_DESTROY});
    free(gpu);
}

void ztk_gpu_rename(ztk_gpu *gpu, const char *name, size_t size)
{
    if (!gpu)
        return;
    lock_facts(gpu);
    gpu->facts.name_size = keep_short_text(gpu->facts.name, name, size);
    atomic_store(&gpu->told_session, 0);
    unlock_facts(gpu);
    told_session(gpu);
}

void ztk_gpu_calibrate(ztk_gpu *gpu, uint64_t ticks, uint64_t earliest_ns, uint64_t latest_ns)
{
    if (!gpu)
        return;
    gpu_record reading = {.numbers = {ticks, earliest_ns, max_u64(earliest_ns, latest_ns)}, .step = GPU_CALIBRATE};
    lock_facts(gpu);
    gpu->facts.calibration = reading;
    POKE(gpu->calibrated_ms, (uint32_t)(ztk_gpu_now() / NS_PER_MS));
    if (!put_plain(gpu, atomic_load(&gpu->told_session), reading))
        atomic_store(&gpu->told_session, 0);
    unlock_facts(gpu);
    told_session(gpu);
}

int ztk_gpu_wants_calibration(ztk_gpu *gpu)
{
    return told_session(gpu) != 0 && gpu->zones > 0 &&
           (uint32_t)(ztk_gpu_now() / NS_PER_MS) - PEEK(gpu->calibrated_ms) > CALIBRATION_LASTS_MS;
}

/* The lowest, so that a caller may make its queries as they are first needed. */
static uint32_t take_slot(ztk_gpu *gpu)
{
    for (uint32_t word = 0; word * 32 < gpu->zones; word++) {
        for (uint32_t bits = PEEK(gpu->taken[word]); bits != UINT32_MAX;) {
            uint32_t index = word * 32 + lowest_bit(~bits);
            if (index >= gpu->zones)
                break;
            if (atomic_compare_exchange_weak(&gpu->taken[word], &bits, bits | 1U << index % 32))
                return index;
        }
    }
    return ZTK_GPU_NONE;
}

uint32_t ztk_gpu_begin(ztk_gpu *gpu, ztk_site *site, const char *name, size_t size)
{
    uint32_t session = told_session(gpu);
    if (session == 0 || gpu->zones == 0)
        return ZTK_GPU_NONE;
    uint32_t index = take_slot(gpu);
    if (index == ZTK_GPU_NONE) {
        /* It stands for two events, and only one is counted if it is dropped in turn. */
        if (!put_plain(gpu, session, (gpu_record){.step = GPU_DROPPED}))
            ztk_writer_count_loss(LOSS_GPU_QUERIES);
        return ZTK_GPU_NONE;
    }
    slot *s = &gpu->slots[index];
    s->serial = atomic_fetch_add(&gpu->serial, 1);
    s->session = session;
    s->disjoints = PEEK(gpu->disjoints);
    put(gpu, session, site,
        (gpu_record){.serial = s->serial, .slot = (uint16_t)index, .step = name ? GPU_SUBMIT_NAMED : GPU_SUBMIT},
        text_to_store(name ? name : "", name ? size : 0));
    return 2 * index;
}

/* NULL unless a zone has that query. */
static slot *slot_of(ztk_gpu *gpu, uint32_t query)
{
    uint32_t index = query / 2;
    return gpu && index < gpu->zones && atomic_load(&gpu->taken[index / 32]) >> index % 32 & 1 ? &gpu->slots[index]
                                                                                               : NULL;
}

static void report(ztk_gpu *gpu, slot *s, gpu_step step)
{
    put_plain(
        gpu, s->session,
        (gpu_record){0, {s->ticks[0], s->ticks[1], s->inside}, s->serial, (uint16_t)(s - gpu->slots), (uint16_t)step});
    s->session = 0;
}

void ztk_gpu_release(ztk_gpu *gpu, uint32_t zone)
{
    slot *s = slot_of(gpu, zone);
    if (!s)
        return;
    report(gpu, s, GPU_ABANDONED);
    POKE(s->progress, 0);
    atomic_fetch_and(&gpu->taken[zone / 2 / 32], ~(1U << zone / 2 % 32));
}

static void advance(ztk_gpu *gpu, slot *s, uint32_t query, uint32_t step)
{
    uint32_t before = atomic_fetch_or(&s->progress, step);
    if (before == IS_WHOLE || (before | step) != IS_WHOLE)
        return;
    report(gpu, s, s->disjoints == PEEK(gpu->disjoints) ? GPU_RESOLVED : GPU_UNRELIABLE);
    if (!(gpu->flags & ZTK_GPU_KEEP_QUERIES))
        ztk_gpu_release(gpu, query);
}

uint32_t ztk_gpu_end(ztk_gpu *gpu, uint32_t zone)
{
    slot *s = slot_of(gpu, zone);
    if (!s)
        return ZTK_GPU_NONE;
    s->inside = PEEK(gpu->serial) - s->serial - 1;
    advance(gpu, s, zone, HAS_ENDED);
    return zone | 1;
}

void ztk_gpu_resolve(ztk_gpu *gpu, uint32_t query, uint64_t ticks)
{
    slot *s = slot_of(gpu, query);
    if (!s)
        return;
    s->ticks[query % 2] = ticks;
    advance(gpu, s, query, 1U << query % 2);
}

uint32_t ztk_gpu_next(ztk_gpu *gpu, uint32_t after)
{
    for (uint32_t index = after == ZTK_GPU_NONE ? 0 : after / 2 + 1; gpu && index < gpu->zones; index++) {
        if (PEEK(gpu->taken[index / 32]) == 0)
            index |= 31;
        else if (atomic_load(&gpu->slots[index].progress) & HAS_ENDED)
            return 2 * index;
    }
    return ZTK_GPU_NONE;
}

void ztk_gpu_disjoint(ztk_gpu *gpu)
{
    if (gpu)
        atomic_fetch_add(&gpu->disjoints, 1);
}
