/* GPU zones for OpenCL 1.2 and later, from the profiling of events. A zone is one command.
 *
 * Each ztk_cl belongs to one queue. Any number of threads may enqueue zones at once; the functions are for one thread
 * at a time. A null ztk_cl does nothing, and is all that there is with the switch off. */
#ifndef ZTK_OPENCL_H
#define ZTK_OPENCL_H

#include "gpu.h" /* IWYU pragma: export */

#if !defined(CL_SUCCESS) && defined(__APPLE__)
#include <OpenCL/opencl.h>
#elif !defined(CL_SUCCESS)
#include <CL/cl.h>
#endif

/* NOLINTBEGIN: this header is both C and C++. */

/* Declares `handle`, a zone for the one command that is enqueued in the rest of the scope. */
#define ZTK_CL_ZONE(handle, cl, name) ZTK_I_GPU_SCOPE(handle, ztk_i_cl, (cl), ZTK_I_NAME(name), 0, ZTK_I_NULL, 0)
#define ZTK_CL_ZONE_COLOR(handle, cl, name, rgb) \
    ZTK_I_GPU_SCOPE(handle, ztk_i_cl, (cl), ZTK_I_NAME(name), ZTK_I_COLOR(rgb), ZTK_I_NULL, 0)
#define ZTK_CL_ZONE_DYNAMIC(handle, cl, text, size) ZTK_I_GPU_SCOPE(handle, ztk_i_cl, (cl), ZTK_I_NULL, 0, text, size)

/* The same, for compilers without scope clean-up. */
#define ZTK_CL_BEGIN(handle, cl, name) ZTK_I_GPU_HANDLE(ZTK_I_UNIQUE, ztk_i_cl, handle, (cl), ZTK_I_NAME(name), 0)
#define ZTK_CL_END(handle) ZTK_I_GPU_CLOSE(ztk_i_cl, handle)

/* Either pass ZTK_CL_EVENT(handle) as the command's last argument, which is null unless the zone is being recorded; or,
 * if the program has an event of its own, give that to ZTK_CL_ATTACH, which retains it. */
#if ZTK_ENABLED
#define ZTK_CL_EVENT(handle) ztk_i_cl_event(ZTK_I_CL_ZONE_OF(handle))
#define ZTK_CL_ATTACH(handle, event) ztk_i_cl_attach(ZTK_I_CL_ZONE_OF(handle), event)
#else
#define ZTK_CL_EVENT(handle) ZTK_I_CAST(cl_event *, ZTK_I_NULL)
#define ZTK_CL_ATTACH(handle, event) ((void)sizeof(event))
#endif

/* In C++ a scope's variable is a struct that starts with its zone. */
#define ZTK_I_CL_ZONE_OF(handle) ZTK_I_CAST(ztk_i_cl_zone *, ZTK_I_CAST(void *, &(handle)))

/* For the properties of a queue: profiling with the switch on, and nothing with it off. */
#define ZTK_CL_QUEUE_PROPERTIES ZTK_I_CAST(cl_command_queue_properties, ZTK_ENABLED ? CL_QUEUE_PROFILING_ENABLE : 0)

typedef struct ztk_cl ztk_cl;

typedef struct ztk_i_cl_zone {
    ztk_cl *cl; /* NULL for no zone */
    uint32_t query;
} ztk_i_cl_zone;

#if ZTK_I_WORKS

#include <stdlib.h>

struct ztk_cl {
    ztk_gpu *gpu;
    cl_event *events;   /* for each zone */
    uint64_t *times_ns; /* for each query, when the CPU passed that end of the zone */
    cl_command_queue queue;
    cl_event marker; /* NULL unless one is on its way */
    uint64_t before_marker_ns, after_marker_ns;
    int calibrated; /* by a marker */
};

/* A command is stamped as queued during the call that enqueues it, so a marker calibrates the clock, though that can be
 * read only once it has run. The first call may be slow, so the quicker of two is kept. */
ZTK_I_FUNCTION void ztk_i_cl_send_marker(ztk_cl *cl)
{
    for (int i = 0; i < 2; i++) {
        cl_event marker;
        uint64_t before_ns = ztk_gpu_now();
        if (clEnqueueMarkerWithWaitList(cl->queue, 0, ZTK_I_NULL, &marker) != CL_SUCCESS)
            return;
        uint64_t after_ns = ztk_gpu_now();
        if (cl->marker && after_ns - before_ns > cl->after_marker_ns - cl->before_marker_ns) {
            clReleaseEvent(marker);
            continue;
        }
        if (cl->marker)
            clReleaseEvent(cl->marker);
        cl->marker = marker;
        cl->before_marker_ns = before_ns;
        cl->after_marker_ns = after_ns;
    }
}

/* Whether it has completed or failed. */
ZTK_I_FUNCTION int ztk_i_cl_is_over(cl_event event)
{
    cl_int status = CL_COMPLETE;
    clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, ZTK_I_NULL);
    return status <= CL_COMPLETE;
}

ZTK_I_FUNCTION int ztk_i_cl_read(cl_event event, cl_profiling_info which, cl_ulong *ticks)
{
    return clGetEventProfilingInfo(event, which, sizeof *ticks, ticks, ZTK_I_NULL) == CL_SUCCESS;
}

ZTK_I_FUNCTION void ztk_i_cl_read_marker(ztk_cl *cl)
{
    cl_ulong ticks;
    if (!cl->marker || !ztk_i_cl_is_over(cl->marker))
        return;
    if (ztk_i_cl_read(cl->marker, CL_PROFILING_COMMAND_QUEUED, &ticks) && ticks != 0) {
        ztk_gpu_calibrate(cl->gpu, ticks, cl->before_marker_ns, cl->after_marker_ns);
        cl->calibrated = 1;
    }
    clReleaseEvent(cl->marker);
    cl->marker = ZTK_I_NULL;
}

/* A zone whose command failed is unfinished. */
ZTK_I_FUNCTION void ztk_i_cl_collect(ztk_cl *cl, int last)
{
    ztk_i_cl_read_marker(cl);
    for (uint32_t zone = ZTK_GPU_NONE; (zone = ztk_gpu_next(cl->gpu, zone)) != ZTK_GPU_NONE;) {
        cl_event event = cl->events[zone / 2];
        cl_ulong start, end, queued;
        if (!last && ((cl->marker && !cl->calibrated) || !ztk_i_cl_is_over(event)))
            continue;
        /* Some drivers do not stamp markers. The zone's own command was queued while it was open. */
        if (!cl->calibrated && ztk_i_cl_read(event, CL_PROFILING_COMMAND_QUEUED, &queued))
            ztk_gpu_calibrate(cl->gpu, queued, cl->times_ns[zone], cl->times_ns[zone + 1]);
        if (ztk_i_cl_read(event, CL_PROFILING_COMMAND_START, &start) &&
            ztk_i_cl_read(event, CL_PROFILING_COMMAND_END, &end)) {
            ztk_gpu_resolve(cl->gpu, zone, start);
            ztk_gpu_resolve(cl->gpu, zone + 1, end);
        } else {
            ztk_gpu_release(cl->gpu, zone);
        }
        clReleaseEvent(event);
    }
}

/* Records the zones whose commands have completed, and never waits for any. Call it once a frame or batch. */
ZTK_I_FUNCTION void ztk_cl_collect(ztk_cl *cl)
{
    if (!cl)
        return;
    ztk_i_cl_collect(cl, 0);
    if (!cl->marker && ztk_gpu_wants_calibration(cl->gpu))
        ztk_i_cl_send_marker(cl);
}

/* Call it after clFinish, or the zones that have yet to run are unfinished. */
ZTK_I_FUNCTION void ztk_cl_destroy(ztk_cl *cl)
{
    if (!cl)
        return;
    ztk_i_cl_collect(cl, 1);
    ztk_gpu_destroy(cl->gpu);
    if (cl->marker)
        clReleaseEvent(cl->marker);
    free(cl->events);
    free(cl->times_ns);
    free(cl);
}

/* The queue must outlive it. `name` may be NULL, for the device's. `zones` is how many can wait to be collected, or 0
 * for ZTK_GPU_DEFAULT_ZONES. A queue without profiling is noted in the trace. NULL if `zones` is too many, or memory
 * has run out. */
ZTK_I_FUNCTION ztk_cl *ztk_cl_create(cl_command_queue queue, const char *name, uint32_t zones)
{
    ztk_cl *cl = zones <= ZTK_GPU_MOST_ZONES ? ZTK_I_CAST(ztk_cl *, calloc(1, sizeof *cl)) : ZTK_I_NULL;
    if (!cl)
        return ZTK_I_NULL;
    cl_command_queue_properties properties = 0;
    cl_device_id device = ZTK_I_NULL;
    char device_name[256] = "OpenCL";
    clGetCommandQueueInfo(queue, CL_QUEUE_PROPERTIES, sizeof properties, &properties, ZTK_I_NULL);
    if (clGetCommandQueueInfo(queue, CL_QUEUE_DEVICE, sizeof device, &device, ZTK_I_NULL) == CL_SUCCESS)
        clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof device_name - 1, device_name, ZTK_I_NULL);
    ztk_gpu_options options = ZTK_GPU_OPTIONS_INIT;
    options.name = name ? name : device_name;
    options.flags = ZTK_GPU_FLAT;
    options.zones = !(properties & CL_QUEUE_PROFILING_ENABLE) ? 0 : zones ? zones : ZTK_GPU_DEFAULT_ZONES;
    if (options.zones == 0)
        options.note = "The OpenCL queue was made without CL_QUEUE_PROFILING_ENABLE, so there are no GPU zones.";
    cl->queue = queue;
    cl->events = ZTK_I_CAST(cl_event *, calloc(options.zones + 1, sizeof *cl->events));
    cl->times_ns = ZTK_I_CAST(uint64_t *, calloc(2 * options.zones + 1, sizeof *cl->times_ns));
    cl->gpu = cl->events && cl->times_ns ? ztk_gpu_create(&options) : ZTK_I_NULL;
    if (!cl->gpu) {
        ztk_cl_destroy(cl);
        return ZTK_I_NULL;
    }
    if (options.zones > 0)
        ztk_i_cl_send_marker(cl);
    return cl;
}

ZTK_I_INLINE ztk_i_cl_zone ztk_i_cl_no_zone(void)
{
    ztk_i_cl_zone none = {ZTK_I_NULL, ZTK_GPU_NONE};
    return none;
}

ZTK_I_FUNCTION ztk_i_cl_zone ztk_i_cl_begin(ztk_cl *cl, ztk_site *site, const char *name, size_t size)
{
    ztk_i_cl_zone zone = {cl, cl ? ztk_gpu_begin(cl->gpu, site, name, size) : ZTK_GPU_NONE};
    if (zone.query == ZTK_GPU_NONE)
        return ztk_i_cl_no_zone();
    cl->events[zone.query / 2] = ZTK_I_NULL;
    cl->times_ns[zone.query] = ztk_gpu_now();
    return zone;
}

/* A later command takes the place of an earlier one. */
ZTK_I_FUNCTION cl_event *ztk_i_cl_event(const ztk_i_cl_zone *zone)
{
    cl_event *event = zone->cl ? &zone->cl->events[zone->query / 2] : ZTK_I_NULL;
    if (event && *event) {
        clReleaseEvent(*event);
        *event = ZTK_I_NULL;
    }
    return event;
}

ZTK_I_FUNCTION void ztk_i_cl_attach(const ztk_i_cl_zone *zone, cl_event event)
{
    if (zone->cl && event && clRetainEvent(event) == CL_SUCCESS)
        *ztk_i_cl_event(zone) = event;
}

ZTK_I_FUNCTION void ztk_i_cl_end(ztk_i_cl_zone *zone)
{
    ztk_cl *cl = zone->cl;
    if (!cl)
        return;
    cl->times_ns[zone->query + 1] = ztk_gpu_now();
    if (cl->events[zone->query / 2])
        ztk_gpu_end(cl->gpu, zone->query);
    else
        ztk_gpu_release(cl->gpu, zone->query);
    zone->cl = ZTK_I_NULL;
}

#else

ZTK_I_INLINE ztk_cl *ztk_cl_create(cl_command_queue queue, const char *name, uint32_t zones)
{
    (void)queue, (void)name, (void)zones;
    return ZTK_I_NULL;
}

ZTK_I_INLINE void ztk_cl_collect(ztk_cl *cl)
{
    (void)cl;
}

ZTK_I_INLINE void ztk_cl_destroy(ztk_cl *cl)
{
    (void)cl;
}

/* Only its type is used. */
ztk_i_cl_zone ztk_i_cl_begin(ztk_cl *cl, ztk_site *site, const char *name, size_t size);

#endif

/* NOLINTEND */

#endif
