/* A program as one is written for Tracy's C API. Its argument picks a scene. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <tracy/TracyC.h>

/* clang-format off */
/* Some of these go without a semicolon, as they may in Tracy. */
static void macros(void)
{
    TracyCSetThreadName("c thread")
    TracyCZone(function, 1);
    for (int i = 0; i < 3; i++) {
        TracyCZoneNC(zone, "green", 0x00FF00, 1)
        TracyCZoneText(zone, "words", 5)
        TracyCZoneValue(zone, 42)
        TracyCZoneEnd(zone)
        TracyCPlotI("count", i);
        TracyCFrameMark
    }
    TracyCZoneN(inactive, "inactive", 0);
    TracyCZoneEnd(inactive);
    TracyCZoneNameF(function, "named %s", "later");
    if (TracyCIsStarted)
        TracyCMessageL("from C");
    else
        TracyCMessageL("never");
    TracyCZoneEnd(function);
}
/* clang-format on */

static void locks(void)
{
    TracyCLockCtx lock;
    TracyCSharedLockCtx shared;
    TracyCLockAnnounce(lock);
    TracyCSharedLockAnnounce(shared);
    TracyCSharedLockCustomName(shared, "shared", 6);
    TracyCLockBeforeLock(lock);
    TracyCLockAfterLock(lock);
    TracyCLockMark(lock);
    TracyCLockAfterUnlock(lock);
    TracyCLockAfterTryLock(lock, 0);
    TracyCLockAfterTryLock(lock, 1);
    TracyCLockAfterUnlock(lock);
    TracyCSharedLockBeforeSharedLock(shared);
    TracyCSharedLockAfterSharedLock(shared);
    TracyCSharedLockAfterSharedUnlock(shared);
    TracyCLockTerminate(lock);
    TracyCSharedLockTerminate(shared);
    (void)&lock, (void)&shared;
}

#ifdef TRACY_ENABLE
static const char *const fiber_names[] = {"fiber a", "fiber b"};
static TracyCZoneCtx fiber_zones[2];

static void *finish_fibers(void *unused)
{
    for (int i = 0; i < 2; i++) {
        TracyCFiberEnter(fiber_names[i]);
        TracyCZoneName(fiber_zones[i], "moved", 5);
        TracyCZoneEnd(fiber_zones[i]);
        TracyCFiberLeave;
    }
    return unused;
}

static void fibers(void)
{
    for (int i = 0; i < 2; i++) {
        TracyCFiberEnter(fiber_names[i]);
        TracyCZoneN(zone, "task", 1);
        fiber_zones[i] = zone;
        TracyCFiberLeave;
    }
    pthread_t thread;
    pthread_create(&thread, NULL, finish_fibers, NULL);
    pthread_join(thread, NULL);
}

static void functions(void)
{
    for (int i = 0; i < 4; i++) {
        char name[8];
        snprintf(name, sizeof name, "call %d", i % 2);
        uint64_t place = ___tracy_alloc_srcloc_name(7, "script.js!", 9, "run!", 3, name, strlen(name), 0xFF0000);
        memset(name, 0, sizeof name);
        ___tracy_emit_zone_end(___tracy_emit_zone_begin_alloc(place, 1));
    }
    ___tracy_emit_zone_end(___tracy_emit_zone_begin_alloc(___tracy_alloc_srcloc(8, "script.js", 9, "main", 4, 0), 1));
    ___tracy_emit_zone_end(___tracy_emit_zone_begin_alloc(___tracy_alloc_srcloc_name(9, "", 0, "", 0, "no", 2, 0), 0));

    /* One address, and two places. */
    struct ___tracy_source_location_data place = {"first", "f", "a.c", 1, 0};
    ___tracy_emit_zone_end(___tracy_emit_zone_begin(&place, 1));
    place.name = "second";
    ___tracy_emit_zone_end(___tracy_emit_zone_begin(&place, 1));

    static char blocks[4];
    ___tracy_emit_memory_alloc(&blocks[0], 1);
    ___tracy_emit_memory_alloc(&blocks[1], 2, 0);
    ___tracy_emit_memory_alloc_named(&blocks[2], 4, "pool");
    ___tracy_emit_memory_alloc_callstack_named(&blocks[3], 8, 0, 1, "pool");
    ___tracy_emit_memory_free(&blocks[1], 1);
    ___tracy_emit_memory_free_named(&blocks[2], 0, "pool");
    ___tracy_emit_logString(TracyMessageSeverityError, 0, 0, 3, "bad");
}

/* Two contexts at once, of 2 and 10 ns a tick, whose timestamps come out of order. */
static void gpu(void)
{
    static const struct ___tracy_source_location_data outer = {"outer", "f", "a.c", 1, 0};
    for (uint8_t context = 0; context < 2; context++) {
        ___tracy_emit_gpu_new_context((struct ___tracy_gpu_new_context_data){1000, context ? 10 : 2, context, 0, 2});
        ___tracy_emit_gpu_context_name((struct ___tracy_gpu_context_name_data){context, context ? "copy" : "draw", 4});
        ___tracy_emit_gpu_zone_begin((struct ___tracy_gpu_zone_begin_data){(uintptr_t)&outer, 65535, context});
    }
    uint64_t inner = ___tracy_alloc_srcloc_name(2, "a.c", 3, "f", 1, "inner", 5, 0);
    ___tracy_emit_gpu_zone_begin_alloc_callstack_serial(
        (struct ___tracy_gpu_zone_begin_callstack_data){inner, 4, 0, 0});
    ___tracy_emit_gpu_time((struct ___tracy_gpu_time_data){2100, 0, 0});
    ___tracy_emit_gpu_zone_end_serial((struct ___tracy_gpu_zone_end_data){1, 0});
    for (uint8_t context = 0; context < 3; context++) {
        ___tracy_emit_gpu_zone_end((struct ___tracy_gpu_zone_end_data){2, context});
        ___tracy_emit_gpu_time((struct ___tracy_gpu_time_data){3000, 2, context});
        ___tracy_emit_gpu_time_serial((struct ___tracy_gpu_time_data){2000, 65535, context});
        ___tracy_emit_gpu_time((struct ___tracy_gpu_time_data){2400, 1, context});
    }
}

static void begin_on_gpu(const struct ___tracy_source_location_data *place, uint16_t query, int64_t ticks)
{
    ___tracy_emit_gpu_zone_begin_serial((struct ___tracy_gpu_zone_begin_data){(uintptr_t)place, query, 0});
    ___tracy_emit_gpu_time_serial((struct ___tracy_gpu_time_data){ticks, query, 0});
}

static void end_on_gpu(uint16_t query, int64_t ticks)
{
    ___tracy_emit_gpu_zone_end_serial((struct ___tracy_gpu_zone_end_data){query, 0});
    ___tracy_emit_gpu_time_serial((struct ___tracy_gpu_time_data){ticks, query, 0});
}

static void *end_and_begin(void *now)
{
    static const struct ___tracy_source_location_data theirs = {"theirs", "f", "a.c", 3, 0};
    end_on_gpu(2, *(int64_t *)now + 15);
    begin_on_gpu(&theirs, 3, *(int64_t *)now + 50);
    return NULL;
}

/* Another thread ends "inner", and begins "theirs". This one then ends its own "outer", and "theirs" last. */
static void gpu_threads(void)
{
    static const struct ___tracy_source_location_data outer = {"outer", "f", "a.c", 1, 0};
    static const struct ___tracy_source_location_data inner = {"inner", "f", "a.c", 2, 0};
    ___tracy_emit_gpu_new_context((struct ___tracy_gpu_new_context_data){0, 1, 0, 0, 2});
    for (int64_t now = 100; now <= 20000; now += 100) {
        begin_on_gpu(&outer, 0, now);
        begin_on_gpu(&inner, 1, now + 10);
        pthread_t thread;
        pthread_create(&thread, NULL, end_and_begin, &now);
        pthread_join(thread, NULL);
        end_on_gpu(4, now + 40);
        end_on_gpu(5, now + 70);
    }
}

/* Blocks that are known by their offsets, and null pointers that are freed as they may be. */
static void offsets(void)
{
    TracyCFreeN(NULL, "atlas");
    TracyCAllocN(NULL, 4096, "atlas");
    TracyCAllocN((void *)4096, 1024, "atlas");
    TracyCFree(NULL);
    TracyCFreeN(NULL, "atlas");
    TracyCFreeN(NULL, "atlas");
    TracyCAllocN(NULL, 2048, "atlas");
}

static __attribute__((noinline)) void stacks(void)
{
    static char block;
    TracyCZoneNS(zone, "with a stack", 8, 1);
    TracyCMessageLS("with a stack", 8);
    TracyCAllocNS(&block, 1, 8, "pool");
    TracyCZoneEnd(zone);
}

/* More names than there is room for. */
static void many_names(void)
{
    static char name[4000];
    memset(name, 'x', sizeof name - 1);
    for (int i = 0; i < 5000; i++) {
        name[snprintf(name, 8, "%d", i)] = 'x';
        TracyCPlot(name, 1);
    }
}
#endif

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {
        {"macros", macros},
        {"locks", locks},
#ifdef TRACY_ENABLE
        {"gpu", gpu},
        {"gpu_threads", gpu_threads},
        {"offsets", offsets},
        {"stacks", stacks},
        {"fibers", fibers},
        {"functions", functions},
        {"many_names", many_names},
#endif
    };
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++) {
        if (argc == 2 && strcmp(argv[1], scenes[i].name) == 0) {
            scenes[i].play();
            return 0;
        }
    }
    return 2;
}
