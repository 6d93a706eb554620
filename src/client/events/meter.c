/* The phase meter's brackets. They read the monotonic clock, which needs no calibration. */
#include "client/events/meter.h"

#include "client/events/writer.h"

#include <errno.h>

#define USUAL_SLOW_NS MILLISECONDS(10)
#define USUAL_BOUND_NS MILLISECONDS(3600000)

enum { RECENT_SLOTS = 4, NEARBY_STACK_BYTES = 64 << 10, MOST_NAPS = 20000, NAP_NS = 50000 };
enum { CONTROL_STEPS = 100000, CONTROL_TRIES = 3 };

typedef enum { AS_CALL, AS_PHASE, AS_INNER_PHASE, AS_DEFECT } bracket_role;

/* What a ztk_bracket holds. */
typedef struct {
    ztk_zone zone;
    uint64_t begin_ns;
    uint64_t number; /* its own in the slot; for an inner phase, the outer one's */
    meter_state *meter;
    meter_slot *slot;
    size_t phase;
    bracket_role role;
} MAY_ALIAS bracket;

_Static_assert(sizeof(bracket) <= sizeof(ztk_bracket), "the program has room for it");

uint32_t ztk_meters_enabled;

static OS_THREAD_LOCAL struct {
    meter_slot *open; /* the innermost call */
    meter_slot *recent[RECENT_SLOTS];
} thread;

#define THIS_THREAD ((uintptr_t)&thread)

void ztk_meters_enable(int on)
{
    atomic_store_explicit(AS_ATOMIC(uint32_t, ztk_meters_enabled), on != 0, memory_order_relaxed);
}

static void *map_quietly(size_t size)
{
    int saved_errno = errno;
    void *pages = ztk_os_map(size);
    errno = saved_errno;
    return pages;
}

static OUT_OF_LINE meter_state *create_state(ztk_meter *meter)
{
    uint32_t count = 1;
    for (const char *at = meter->phases; *at; at++)
        count += *at == ',';
    size_t size = sizeof(meter_state) + count * sizeof(meter_phase);
    meter_state *state = map_quietly(size);
    if (!state)
        return NULL;
    state->phase_count = count;
    for (uint32_t i = 0, at = 0; i < count; at += state->phases[i++].name_size) {
        state->phases[i].name_at = at += (uint32_t)strspn(meter->phases + at, ", ");
        state->phases[i].name_size = (uint32_t)strcspn(meter->phases + at, ", ");
    }
    state->resolution_ns = ztk_clock_resolution(CLOCK_KIND_MONOTONIC);
    POKE(state->slow_ns, USUAL_SLOW_NS);
    POKE(state->bound_ns, USUAL_BOUND_NS);
    void *first = NULL;
    if (atomic_compare_exchange_strong(AS_ATOMIC(void *, meter->state), &first, state))
        return state;
    ztk_os_unmap(state, size);
    return first;
}

meter_state *ztk_meter_state(ztk_meter *meter)
{
    meter_state *state = atomic_load_explicit(AS_ATOMIC(void *, meter->state), memory_order_acquire);
    return LIKELY(state) ? state : create_state(meter);
}

/* It is held for nanoseconds. One that stays held was another thread's at a fork, and is taken over. */
void ztk_meter_lock(meter_slot *slot)
{
    for (int naps = 0; UNLIKELY(atomic_exchange_explicit(&slot->lock, 1, memory_order_acquire)) && naps < MOST_NAPS;
         naps++) {
        int saved_errno = errno;
        ztk_os_nap(NAP_NS);
        errno = saved_errno;
    }
}

static OUT_OF_LINE void note_flaw(meter_state *meter, size_t phase, account_flaw flaw)
{
    atomic_fetch_add_explicit(&meter->flaws[flaw], 1, memory_order_relaxed);
    if (phase - 1 >= meter->phase_count)
        return;
    meter_phase *of_phase = &meter->phases[phase - 1];
    atomic_fetch_add_explicit(flaw >= FLAW_NEGATIVE ? &of_phase->dropped : &of_phase->defects, 1, memory_order_relaxed);
}

/* ---- Slots ---- */

static bool claim(meter_slot *slot)
{
    uintptr_t nobody = 0;
    return atomic_compare_exchange_strong(&slot->owner, &nobody, THIS_THREAD);
}

static OUT_OF_LINE meter_slot *claim_any(meter_state *meter)
{
    for (meter_slot *slot = atomic_load(&meter->slots); slot; slot = slot->next) {
        if (PEEK(slot->owner) == 0 && claim(slot))
            return slot;
    }
    meter_slot *slot = map_quietly(sizeof *slot + meter->phase_count * sizeof *slot->phases);
    if (!slot)
        return NULL;
    slot->meter = meter;
    POKE(slot->owner, THIS_THREAD);
    slot->next = atomic_load(&meter->slots);
    while (!atomic_compare_exchange_weak(&meter->slots, &slot->next, slot)) {
    }
    return slot;
}

static meter_slot *claim_slot(meter_state *meter)
{
    meter_slot **recent = &thread.recent[(uint32_t)((uintptr_t)meter / OS_PAGE_BYTES * 0x9E3779B1U) >> 30];
    meter_slot *slot = *recent;
    return slot && slot->meter == meter && claim(slot) ? slot : (*recent = claim_any(meter));
}

/* Before its totals are locked, so that a signal handler's call takes another slot. */
static void close_call(meter_slot *slot)
{
    meter_slot **link = &thread.open;
    while (*link && *link != slot)
        link = &(*link)->outer;
    if (*link)
        *link = slot->outer;
    if (slot->open_phase != 0)
        note_flaw(slot->meter, slot->open_phase_index, FLAW_UNENDED_PHASE);
    slot->open_call = slot->open_phase = 0;
    atomic_signal_fence(memory_order_seq_cst);
}

static void give_up(meter_slot *slot)
{
    for (uint32_t i = 0; i < slot->meter->phase_count; i++)
        slot->phases[i].open = (account_sums){0};
    POKE(slot->forsaken, 0);
    /* Release: pairs with the next claim. */
    atomic_store_explicit(&slot->owner, 0, memory_order_release);
}

static OUT_OF_LINE void abandon_call(meter_slot *slot)
{
    if (!PEEK(slot->forsaken))
        note_flaw(slot->meter, 0, FLAW_UNENDED_CALL);
    close_call(slot);
    give_up(slot);
}

static meter_slot *open_call_of(const meter_state *meter)
{
    meter_slot *slot = thread.open;
    while (slot && slot->meter != meter)
        slot = slot->outer;
    if (LIKELY(!slot || !PEEK(slot->forsaken)))
        return slot;
    abandon_call(slot);
    return NULL;
}

/* ---- Brackets ---- */

static void begin_call(bracket *b, uintptr_t stack)
{
    meter_slot *slot = open_call_of(b->meter);
    /* A call that is really open cannot lie below the stack pointer, nor where the new one does. */
    if (slot && slot->holder != (uintptr_t)b && stack - slot->stack - 1 >= NEARBY_STACK_BYTES) {
        note_flaw(b->meter, 0, FLAW_NESTED_CALL);
        return;
    }
    if (slot)
        abandon_call(slot);
    slot = b->slot = claim_slot(b->meter);
    if (!slot) {
        note_flaw(b->meter, 0, FLAW_UNENDED_CALL);
        return;
    }
    b->role = AS_CALL;
    b->number = slot->open_call = ++slot->brackets;
    slot->holder = (uintptr_t)b;
    slot->stack = stack;
    slot->outer = thread.open;
    atomic_signal_fence(memory_order_seq_cst);
    thread.open = slot;
}

/* Two files may have declared the meter with different phases, and the linker has kept one list. */
static bool is_declared(const bracket *b, const char *names, const char *name)
{
    if (b->phase > b->meter->phase_count)
        return false;
    const meter_phase *declared = &b->meter->phases[b->phase - 1];
    return strncmp(name, names + declared->name_at, declared->name_size) == 0 && name[declared->name_size] == '\0';
}

static void begin_phase(bracket *b)
{
    meter_slot *slot = b->slot = open_call_of(b->meter);
    if (!slot) {
        note_flaw(b->meter, b->phase, FLAW_PHASE_OUTSIDE_CALL);
        return;
    }
    b->role = slot->open_phase == 0 ? AS_PHASE : AS_INNER_PHASE;
    if (b->role == AS_PHASE) {
        slot->open_phase = ++slot->brackets;
        slot->open_phase_index = b->phase;
    }
    b->number = slot->open_phase;
}

OUT_OF_LINE ztk_bracket *ztk_meter_begin(ztk_meter *meter, size_t phase, ztk_site *site, ztk_bracket *storage)
{
    /* The control has no site, and runs whether meters do or not. */
    bool recording = site && ZTK_I_ACTIVE() && ztk_current_session() != 0;
    meter_state *state = recording || !site || ZTK_I_PEEK(uint32_t, ztk_meters_enabled) ? ztk_meter_state(meter) : NULL;
    if (!state)
        return NULL;
    bracket *b = (bracket *)storage;
    b->zone = 0;
    b->meter = state;
    b->phase = phase;
    b->role = AS_DEFECT;
    if (phase == 0)
        begin_call(b, CALLER_STACK());
    else if (LIKELY(site && is_declared(b, meter->phases, site->name)))
        begin_phase(b);
    else
        note_flaw(state, 0, FLAW_UNDECLARED_PHASE);
    if (recording)
        b->zone = ztk_zone_begin(site, &b->zone);
    b->begin_ns = ztk_os_monotonic_ns();
    return storage;
}

/* `least_ns` is what its parts have been seen to take. */
static bool is_possible(const bracket *b, uint64_t duration_ns, uint64_t least_ns)
{
    bool negative = (int64_t)duration_ns < 0 || duration_ns < least_ns;
    if (LIKELY(!negative && (duration_ns <= PEEK(b->meter->bound_ns) || PEEK(b->meter->bound_ns) == 0)))
        return true;
    note_flaw(b->meter, b->phase, negative ? FLAW_NEGATIVE : FLAW_ABOVE_BOUND);
    return false;
}

/* Its phases count only now, so that the totals always add up. */
static void end_call(const bracket *b, uint64_t duration_ns)
{
    meter_slot *slot = b->slot;
    const meter_state *meter = b->meter;
    close_call(slot);
    uint64_t in_phases_ns = 0;
    for (uint32_t i = 0; i < meter->phase_count; i++)
        in_phases_ns += slot->phases[i].open.total_ns;
    if (is_possible(b, duration_ns, in_phases_ns)) {
        ztk_meter_lock(slot);
        bool slow = account_call(&slot->totals, duration_ns, meter->resolution_ns, PEEK(meter->slow_ns));
        for (slot_phase *phase = slot->phases; phase < slot->phases + meter->phase_count; phase++) {
            if (phase->open.calls > 0)
                account_part(&slot->totals, &phase->total, &phase->open, duration_ns, slow);
        }
        meter_unlock(slot);
    }
    give_up(slot);
}

static void end_bracket(const bracket *b, uint64_t duration_ns)
{
    meter_slot *slot = b->slot;
    bool own = PEEK(slot->owner) == THIS_THREAD;
    if (b->role == AS_INNER_PHASE) {
        note_flaw(b->meter, b->phase,
                  own && slot->open_phase == b->number ? FLAW_NESTED_PHASE : FLAW_OVERLAPPING_PHASE);
    } else if (b->role == AS_PHASE) {
        /* If it is not the open one, the end of its call has counted the defect, or will. */
        if (!own || slot->open_phase != b->number)
            return;
        if (is_possible(b, duration_ns, 0))
            account_sample(&slot->phases[b->phase - 1].open, duration_ns, b->meter->resolution_ns);
        slot->open_phase = 0;
    } else if (own && slot->open_call == b->number) {
        end_call(b, duration_ns);
    } else if (!own && atomic_load_explicit(AS_ATOMIC(uint64_t, slot->open_call), memory_order_relaxed) == b->number) {
        note_flaw(b->meter, 0, FLAW_UNENDED_CALL);
        POKE(slot->forsaken, 1);
    }
}

static uint64_t end_and_measure(const bracket *b)
{
    uint64_t duration_ns = ztk_os_monotonic_ns() - b->begin_ns;
    if (b->zone != 0)
        ztk_zone_end(b->zone);
    if (b->role != AS_DEFECT)
        end_bracket(b, duration_ns);
    return duration_ns;
}

void ztk_meter_end(ztk_bracket *storage)
{
    end_and_measure((const bracket *)storage);
}

account_control ztk_meter_control(void)
{
    static ztk_meter own_meter = {"control", "work", NULL};
    /* Each step waits for the one before, and no processor multiplies ten times in a nanosecond. */
    account_control control = {NULL, UINT64_MAX, CONTROL_STEPS / 10, (uint64_t)CONTROL_STEPS * 1000};
    for (int i = 0; i < CONTROL_TRIES; i++) {
        ztk_bracket storage;
        if (!ztk_meter_begin(&own_meter, 0, NULL, &storage))
            break;
        volatile uint32_t result = 3;
        uint32_t value = result;
        for (uint32_t step = 0; step < CONTROL_STEPS; step++)
            value = value * value + step;
        result = value;
        control.ns = min_u64(control.ns, end_and_measure((const bracket *)&storage));
        control.work = "100000 multiplications";
    }
    return control;
}
