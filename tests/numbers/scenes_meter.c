/* Scenes of `counting` in which time passes only when they say so, and so every figure is known. */
#include "../programs/subject.h"
#include "../programs/virtual_clock.h"
#include "shared_counters.h"

#include <setjmp.h>

#define MS UINT64_C(1000000)

ZTK_METER(serve, parse, query, render, unused);

static double of_meter(ztk_figure figure)
{
    double value = -7;
    EXPECT(ZTK_METER_GET(serve, figure, &value) == (value != -7));
    return value;
}

#define OF_PHASE(phase, figure) (ZTK_METER_GET_PHASE(serve, phase, figure, &value) ? value : -7)
#define NO_FIGURE (-7)

/* The meter first sees the real clock, and so knows its resolution. */
static void stop_the_clock(void)
{
    ZTK_METER_RESET(serve);
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    virtual_ns = (uint64_t)now.tv_sec * 1000 * MS + (uint64_t)now.tv_nsec + 1000 * MS;
}

static int report(void)
{
    virtual_ns = 0;
    ZTK_METER_REPORT(serve, stdout);
    return 0;
}

static NOINLINE void request(uint64_t parse_ns, uint64_t query_ns, uint64_t rest_ns)
{
    ZTK_METER_CALL(serve);
    {
        ZTK_METER_PHASE(serve, parse);
        virtual_ns += parse_ns;
    }
    for (int i = 0; i < 2; i++) {
        ZTK_METER_PHASE(serve, query);
        virtual_ns += query_ns / 2;
    }
    {
        ZTK_METER_PHASE(serve, render);
    }
    virtual_ns += rest_ns;
}

SCENE(meter)
{
    double value;
    ZTK_METERS_ENABLE(arguments[0] != NULL);
    stop_the_clock();
    for (int i = 0; i < 10; i++)
        request(1 * MS, 2 * MS, 1 * MS);
    request(2 * MS, 16 * MS, 2 * MS);
    request(5 * MS, 4 * MS, 1 * MS); /* at the threshold, and half is not more than half */
    request(1 * MS, 2 * MS, 27 * MS);
    if (!arguments[0] && !ztk_is_recording()) {
        EXPECT(of_meter(ZTK_FIGURE_CALLS) == 0 && of_meter(ZTK_FIGURE_TOTAL_NS) == NO_FIGURE);
        return report();
    }
    EXPECT(of_meter(ZTK_FIGURE_CALLS) == 13 && of_meter(ZTK_FIGURE_TOTAL_NS) == 100e6);
    EXPECT(of_meter(ZTK_FIGURE_MEAN_NS) == 100e6 / 13 && of_meter(ZTK_FIGURE_MAX_NS) == 30e6);
    EXPECT(of_meter(ZTK_FIGURE_ACCOUNTED_NS) == 60e6 && of_meter(ZTK_FIGURE_UNEXPLAINED_NS) == 40e6);
    EXPECT(of_meter(ZTK_FIGURE_SHARE) == 0.6 && of_meter(ZTK_FIGURE_BELOW_RESOLUTION) == 0);
    EXPECT(of_meter(ZTK_FIGURE_SLOW_CALLS) == 3 && of_meter(ZTK_FIGURE_SLOW_TOTAL_NS) == 60e6);
    EXPECT(of_meter(ZTK_FIGURE_SLOW_UNEXPLAINED) == 2 && of_meter(ZTK_FIGURE_RESOLUTION_NS) > 0);
    EXPECT(of_meter(ZTK_FIGURE_DEFECTS) == 0 && of_meter(ZTK_FIGURE_DROPPED) == 0);
    EXPECT(OF_PHASE(query, ZTK_FIGURE_CALLS) == 26 && OF_PHASE(query, ZTK_FIGURE_TOTAL_NS) == 42e6);
    EXPECT(OF_PHASE(query, ZTK_FIGURE_MAX_NS) == 8e6 && OF_PHASE(query, ZTK_FIGURE_SHARE) == 0.42);
    EXPECT(OF_PHASE(query, ZTK_FIGURE_SLOW_CALLS) == 1 && OF_PHASE(parse, ZTK_FIGURE_SLOW_CALLS) == 0);
    EXPECT(OF_PHASE(render, ZTK_FIGURE_BELOW_RESOLUTION) == 13 && OF_PHASE(render, ZTK_FIGURE_TOTAL_NS) == 0);
    EXPECT(OF_PHASE(unused, ZTK_FIGURE_CALLS) == 0 && OF_PHASE(unused, ZTK_FIGURE_MEAN_NS) == NO_FIGURE);
    EXPECT(OF_PHASE(parse, ZTK_FIGURE_UNEXPLAINED_NS) == NO_FIGURE);
    virtual_ns = 0;
    EXPECT(of_meter(ZTK_FIGURE_CONTROL_NS) > 0 && of_meter(ZTK_FIGURE_TOTAL_NS) == 100e6);
    return report();
}

static jmp_buf way_out;

static NOINLINE void leave_by_longjmp(void)
{
    ZTK_METER_CALL(serve);
    virtual_ns += 500 * MS;
    longjmp(way_out, 1);
}

static NOINLINE void nest_and_overlap(void)
{
    ZTK_METER_CALL(serve);
    {
        ZTK_METER_PHASE(serve, parse);
        ZTK_METER_PHASE(serve, query);
        virtual_ns += MS;
    }
    ZTK_METER_PHASE_BEGIN(first, serve, parse);
    virtual_ns += MS;
    ZTK_METER_PHASE_BEGIN(second, serve, render);
    ZTK_METER_END(first);
    virtual_ns += MS;
    ZTK_METER_END(second);
    ZTK_METER_END(second);
    ZTK_METER_CALL(serve);
    virtual_ns += MS;
}

SCENE(meter_defects)
{
    double value;
    ZTK_METERS_ENABLE(1);
    stop_the_clock();
    {
        ZTK_METER_PHASE(serve, query);
        virtual_ns += MS;
    }
    if (!setjmp(way_out))
        leave_by_longjmp();
    ZTK_METER_CALL_BEGIN(call, serve);
    ZTK_METER_PHASE_BEGIN(phase, serve, render);
    virtual_ns += MS;
    ZTK_METER_END(call);
    ZTK_METER_END(phase);
    nest_and_overlap();
    EXPECT(of_meter(ZTK_FIGURE_DEFECTS) == 6 && OF_PHASE(query, ZTK_FIGURE_DEFECTS) == 2);
    return report();
}

SCENE(meter_impossible)
{
    double value;
    ZTK_METERS_ENABLE(1);
    stop_the_clock();
    ZTK_METER_SET_BOUND(serve, 50 * MS);
    ZTK_METER_SET_SLOW(serve, 3 * MS);
    request(MS, 0, 2 * MS);
    request(0 - MS, 0, 2 * MS);
    request(MS, 0, 0 - 2 * MS);
    request(MS, 0, 50 * MS);
    EXPECT(of_meter(ZTK_FIGURE_DROPPED) == 3 && OF_PHASE(parse, ZTK_FIGURE_DROPPED) == 1);
    return report();
}

SCENE(meter_with_a_stopped_clock)
{
    virtual_ns = 1;
    ZTK_METERS_ENABLE(1);
    request(0, 0, 0);
    ZTK_METER_REPORT(serve, stdout);
    virtual_ns = 0;
    return 0;
}

static void *serve_many(void *unused)
{
    virtual_ns = 1;
    for (int i = 0; i < 20000; i++)
        request(10, 20, 5);
    virtual_ns = 0;
    return unused;
}

static void *end_it(void *call)
{
    ZTK_METER_END(*(ztk_bracket **)call);
    return NULL;
}

SCENE(meter_threads)
{
    ZTK_METERS_ENABLE(1);
    pthread_t threads[4];
    for (size_t i = 0; i < 4; i++)
        threads[i] = start_thread(serve_many, NULL);
    for (int i = 0; i < 1000; i++) {
        double share = of_meter(ZTK_FIGURE_SHARE);
        EXPECT(share == NO_FIGURE || share == 30.0 / 35);
    }
    for (size_t i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    EXPECT(of_meter(ZTK_FIGURE_CALLS) == 80000 && of_meter(ZTK_FIGURE_UNEXPLAINED_NS) == 400000);
    EXPECT(of_meter(ZTK_FIGURE_DEFECTS) == 0);

    ZTK_METER_RESET(serve);
    ZTK_METER_CALL_BEGIN(call, serve);
    pthread_join(start_thread(end_it, (void *)&call), NULL);
    request(0, 0, 0);
    EXPECT(of_meter(ZTK_FIGURE_CALLS) == 1 && of_meter(ZTK_FIGURE_DEFECTS) == 1);
    return 0;
}

SCENE(meter_in_two_files)
{
    ZTK_METERS_ENABLE(1);
    {
        ZTK_METER_CALL(shared);
        request(0, 0, 0);
        tick_in_cpp();
    }
    ZTK_METER_REPORT(shared, stdout);
    return 0;
}
