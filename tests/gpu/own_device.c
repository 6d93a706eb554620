/* Scenes of a back end of one's own, whose counter is worked out from a virtual clock: so every time is known. */
#include "../programs/subject.h"
#include "../programs/virtual_clock.h"

#include <zonetick/gpu.h>

#define US UINT64_C(1000)
#define MS UINT64_C(1000000)

static struct {
    uint64_t start_ns, first_ticks, mask;
    double ns_per_tick; /* the true one */
} device;

static uint64_t ticks_at(uint64_t time_ns)
{
    return (device.first_ticks + (uint64_t)((double)(time_ns - device.start_ns) / device.ns_per_tick)) & device.mask;
}

static void calibrate(ztk_gpu *gpu)
{
    ztk_gpu_calibrate(gpu, ticks_at(virtual_ns), virtual_ns, virtual_ns);
}

static ztk_gpu_options plain(void)
{
    ztk_gpu_options options = ZTK_GPU_OPTIONS_INIT;
    options.name = "queue";
    return options;
}

static ztk_gpu *open_device(ztk_gpu_options options)
{
    device.start_ns = virtual_ns = ztk_gpu_now();
    device.mask = UINT64_MAX >> (64 - options.counter_bits);
    device.first_ticks = device.mask - 5000; /* it wraps at once */
    device.ns_per_tick = options.ns_per_tick;
    ztk_gpu *gpu = ztk_gpu_create(&options);
    EXPECT(gpu);
    calibrate(gpu);
    return gpu;
}

static uint32_t begin(ztk_gpu *gpu, const char *name)
{
    static ztk_site site = {0, __LINE__, 0, "named", "begin", __FILE__, NULL};
    virtual_ns++;
    return ztk_gpu_begin(gpu, &site, name, strlen(name));
}

static uint32_t issue(ztk_gpu *gpu, const char *name)
{
    uint32_t zone = begin(gpu, name);
    ztk_gpu_end(gpu, zone);
    return zone;
}

/* The zone ran at those times from the start. Its end is told first. */
static void ran(ztk_gpu *gpu, uint32_t zone, uint64_t from_ns, uint64_t to_ns)
{
    if (virtual_ns < device.start_ns + to_ns)
        virtual_ns = device.start_ns + to_ns;
    ztk_gpu_resolve(gpu, zone | 1, ticks_at(device.start_ns + to_ns));
    ztk_gpu_resolve(gpu, zone, ticks_at(device.start_ns + from_ns));
}

SCENE(nested)
{
    ztk_gpu *gpu = open_device(plain());
    virtual_ns += 100 * US;
    ZTK_BEGIN(outer, "submit");
    ZTK_GPU_BEGIN_COLOR(frame, gpu, "frame", 0x336699);
    uint32_t shadows = issue(gpu, "shadows");
    uint32_t nothing = issue(gpu, "nothing");
    uint32_t light = issue(gpu, "light");
    EXPECT(ztk_gpu_end(gpu, frame) == frame + 1);
    ZTK_END(outer);
    uint32_t after = issue(gpu, "after");
    ran(gpu, after, 900 * US, 900 * US);
    ran(gpu, light, 500 * US, 900 * US);
    ran(gpu, frame, 300 * US, 900 * US);
    ran(gpu, nothing, 500 * US, 500 * US);
    ran(gpu, shadows, 300 * US, 400 * US);
    EXPECT(ztk_gpu_next(gpu, ZTK_GPU_NONE) == ZTK_GPU_NONE);
    ztk_gpu_rename(gpu, "renamed", 7);
    ztk_gpu_destroy(gpu);
    return 0;
}

/* Every zone is 6 ms long and begins 1 ms after it is submitted, for 100 s. The arguments are the counter's bits, and
 * by how many millionths it is faster than it says. */
SCENE(long_run)
{
    ztk_gpu_options options = plain();
    options.counter_bits = (uint32_t)number(arguments[0]);
    options.ns_per_tick = 10;
    ztk_gpu *gpu = open_device(options);
    device.ns_per_tick /= 1 + (double)number(arguments[1]) / 1e6;
    for (uint64_t at = 10 * MS; at <= 100000 * MS; at += 10 * MS) {
        virtual_ns = device.start_ns + at - 1;
        ran(gpu, issue(gpu, "frame"), at + MS, at + 7 * MS);
        if (ztk_gpu_wants_calibration(gpu))
            calibrate(gpu);
    }
    ztk_gpu_destroy(gpu);
    return 0;
}

SCENE(overlap)
{
    ztk_gpu_options options = plain();
    options.flags = (uint32_t)number(arguments[0]);
    ztk_gpu *gpu = open_device(options);
    uint32_t zones[] = {issue(gpu, "first"), issue(gpu, "across"), issue(gpu, "within")};
    ran(gpu, zones[0], 100 * US, 400 * US);
    ran(gpu, zones[1], 300 * US, 800 * US);
    ran(gpu, zones[2], 150 * US, 350 * US);
    ztk_gpu_destroy(gpu);
    return 0;
}

SCENE(full)
{
    ztk_gpu_options options = plain();
    options.zones = 40;
    ztk_gpu *gpu = open_device(options);
    for (uint64_t round = 1; round <= 2; round++) {
        for (uint32_t i = 0; i < 50; i++)
            EXPECT(issue(gpu, "work") == (i < 40 ? 2 * i : ZTK_GPU_NONE));
        for (uint32_t zone = ZTK_GPU_NONE; (zone = ztk_gpu_next(gpu, zone)) != ZTK_GPU_NONE;)
            ran(gpu, zone, round * MS + zone * US, round * MS + (zone + 1) * US);
    }
    ztk_gpu_destroy(gpu);
    return 0;
}

SCENE(troubles)
{
    ztk_gpu_options options = plain();
    options.counter_bits = 32;
    ztk_gpu *gpu = open_device(options);
    ran(gpu, issue(gpu, "before"), 1 * MS, 2 * MS);

    uint32_t disturbed = issue(gpu, "disturbed");
    ztk_gpu_disjoint(gpu);
    ran(gpu, disturbed, 3 * MS, 4 * MS);
    ran(gpu, issue(gpu, "backwards"), 6 * MS, 5 * MS);
    uint32_t stale = issue(gpu, "collected after a wrap");
    virtual_ns += 5000 * MS;
    ran(gpu, stale, 7 * MS, 8 * MS);
    ztk_gpu_release(gpu, issue(gpu, "abandoned"));

    device.first_ticks += 1234567890;
    calibrate(gpu);
    ran(gpu, issue(gpu, "after a reset"), 5100 * MS, 5103 * MS);
    begin(gpu, "in flight");
    _exit(0);
}

SCENE(misused)
{
    ztk_gpu *gpu = open_device(plain());
    ztk_gpu_options options = plain();
    EXPECT(!ztk_gpu_create(NULL));
    options.counter_bits = 65;
    EXPECT(!ztk_gpu_create(&options));
    options = plain();
    options.ns_per_tick = 0;
    EXPECT(!ztk_gpu_create(&options));
    options.zones = 0;
    options.note = "It has no timer.";
    ztk_gpu *untimed = ztk_gpu_create(&options);
    EXPECT(untimed && issue(untimed, "untimed") == ZTK_GPU_NONE && issue(NULL, "none") == ZTK_GPU_NONE);
    ztk_gpu_rename(untimed, "renamed", 7);
    ztk_gpu_destroy(untimed);
    ztk_gpu_destroy(NULL);

    ztk_gpu_resolve(gpu, 6, 1);
    ztk_gpu_resolve(gpu, ZTK_GPU_NONE, 1);
    ztk_gpu_release(gpu, 1 << 20);
    EXPECT(ztk_gpu_end(gpu, 8) == ZTK_GPU_NONE);
    uint32_t zone = issue(gpu, "once");
    ran(gpu, zone, 1 * MS, 2 * MS);
    ran(gpu, zone, 3 * MS, 5 * MS);
    ztk_gpu_destroy(gpu);
    return 0;
}

static ztk_gpu *open_real_time(const char *name)
{
    ztk_gpu_options options = plain();
    options.name = name;
    ztk_gpu *gpu = ztk_gpu_create(&options);
    uint64_t now_ns = ztk_gpu_now();
    ztk_gpu_calibrate(gpu, now_ns, now_ns, now_ns);
    return gpu;
}

static void run_now(ztk_gpu *gpu, uint32_t zone)
{
    ztk_gpu_resolve(gpu, zone, ztk_gpu_now());
    ztk_gpu_resolve(gpu, zone | 1, ztk_gpu_now());
}

/* The context is older than either recording, and has a zone in flight at the edges of each. */
SCENE(two_recordings)
{
    ztk_gpu *gpu = open_real_time("queue");
    ztk_options options = ZTK_OPTIONS_INIT;
    ZTK_GPU_BEGIN(idle, gpu, "idle");
    EXPECT(idle == ZTK_GPU_NONE);
    uint32_t across = ZTK_GPU_NONE;
    for (int i = 0; i < 2; i++) {
        options.output = i == 0 ? "first.ztk" : "second.ztk";
        EXPECT(ztk_start(&options) == ZTK_OK);
        run_now(gpu, across);
        ZTK_GPU_BEGIN(whole, gpu, "whole");
        run_now(gpu, ztk_gpu_end(gpu, whole) - 1);
        ZTK_GPU_BEGIN(last, gpu, "across");
        across = ztk_gpu_end(gpu, last) - 1;
        EXPECT(ztk_stop() == ZTK_OK);
    }
    ztk_gpu_destroy(gpu);
    return 0;
}

static long zones_each;
static _Atomic int submitting;

static void *submit(void *gpu)
{
    for (long i = 0; i < zones_each; i++) {
        ZTK_GPU_BEGIN(zone, gpu, "job");
        ztk_gpu_end(gpu, zone);
    }
    submitting--;
    return NULL;
}

SCENE(threads)
{
    pthread_t threads[4];
    ztk_gpu *gpu = open_real_time("queue");
    zones_each = number(arguments[0]);
    submitting = 4;
    for (int i = 0; i < 4; i++)
        threads[i] = start_thread(submit, gpu);
    for (bool last = false; !last;) {
        last = submitting == 0;
        for (uint32_t zone = ZTK_GPU_NONE; (zone = ztk_gpu_next(gpu, zone)) != ZTK_GPU_NONE;)
            run_now(gpu, zone);
    }
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    ztk_gpu_destroy(gpu);
    return 0;
}

SCENE(many_contexts)
{
    for (int i = 0; i < 1000; i++) {
        ztk_gpu *gpu = open_real_time("short-lived");
        ZTK_GPU_BEGIN(zone, gpu, "job");
        run_now(gpu, ztk_gpu_end(gpu, zone) - 1);
        ztk_gpu_destroy(gpu);
    }
    return 0;
}

/* Keeps a queue busy until told to stop. */
SCENE(steady)
{
    ztk_gpu *gpu = open_real_time("queue");
    for (int frames = 0; !announced("stop"); frames++) {
        ZTK_GPU_BEGIN(frame, gpu, "frame");
        ztk_gpu_resolve(gpu, frame, ztk_gpu_now());
        ZTK_GPU_BEGIN(pass, gpu, "pass");
        run_now(gpu, ztk_gpu_end(gpu, pass) - 1);
        sleep_ms(2);
        ztk_gpu_resolve(gpu, ztk_gpu_end(gpu, frame), ztk_gpu_now());
        if (frames == 100)
            ZTK_SNAPSHOT("asked");
    }
    ztk_gpu_destroy(gpu);
    return 0;
}
