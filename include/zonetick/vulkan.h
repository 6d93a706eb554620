/* GPU zones for Vulkan. It links to none of Vulkan's functions, so it goes with any loader.
 *
 * Each ztk_vk belongs to one queue. Any number of threads may record zones at once, each in its own command buffer; the
 * functions are for one thread at a time. A command buffer with zones must be submitted once, and to that queue. A null
 * ztk_vk does nothing, and is all that there is with the switch off. */
#ifndef ZTK_VULKAN_H
#define ZTK_VULKAN_H

#include "gpu.h" /* IWYU pragma: export */

#ifndef VK_VERSION_1_0
#include <vulkan/vulkan.h>
#endif

/* NOLINTBEGIN: this header is both C and C++. */

/* A zone of the commands that are recorded from here to the end of the scope, which must come before the end of the
 * command buffer. These are declarations. */
#define ZTK_VK_ZONE(vk, commands, name) \
    ZTK_I_GPU_SCOPE(ZTK_I_UNIQUE, ztk_i_vk, (vk, commands), ZTK_I_NAME(name), 0, ZTK_I_NULL, 0)
#define ZTK_VK_ZONE_COLOR(vk, commands, name, rgb) \
    ZTK_I_GPU_SCOPE(ZTK_I_UNIQUE, ztk_i_vk, (vk, commands), ZTK_I_NAME(name), ZTK_I_COLOR(rgb), ZTK_I_NULL, 0)
#define ZTK_VK_ZONE_DYNAMIC(vk, commands, text, size) \
    ZTK_I_GPU_SCOPE(ZTK_I_UNIQUE, ztk_i_vk, (vk, commands), ZTK_I_NULL, 0, text, size)

/* Declares `handle` and begins a zone, for compilers without scope clean-up. */
#define ZTK_VK_BEGIN(handle, vk, commands, name) \
    ZTK_I_GPU_HANDLE(ZTK_I_UNIQUE, ztk_i_vk, handle, (vk, commands), ZTK_I_NAME(name), 0)
#define ZTK_VK_END(handle) ZTK_I_GPU_CLOSE(ztk_i_vk, handle)

/* Start from ZTK_VK_OPTIONS_INIT, and set all down to `queue_family`. */
typedef struct ztk_vk_options {
    PFN_vkGetInstanceProcAddr get_instance_proc_addr;
    VkInstance instance;
    VkPhysicalDevice physical_device;
    VkDevice device;
    VkQueue queue; /* may be null if the device has both calibrated timestamps and `host_query_reset` */
    uint32_t queue_family;

    const char *name;     /* NULL for the device's */
    uint32_t zones;       /* how many can wait to be collected */
    uint32_t views;       /* the most that a render pass with zones in it has; a timestamp takes a query for each */
    int host_query_reset; /* whether the device has that feature enabled */
    /* If given, it is used in place of one of our own, and must allow being begun again. `queue_family` may then be
     * VK_QUEUE_FAMILY_IGNORED. */
    VkCommandBuffer command_buffer;
} ztk_vk_options;

#define ZTK_VK_OPTIONS_INIT \
    {ZTK_I_NULL, ZTK_I_NULL, ZTK_I_NULL, ZTK_I_NULL, ZTK_I_NULL, 0, ZTK_I_NULL, ZTK_GPU_DEFAULT_ZONES, 1, 0, ZTK_I_NULL}

typedef struct ztk_vk ztk_vk;

typedef struct ztk_i_vk_zone {
    ztk_vk *vk; /* NULL for no zone */
    VkCommandBuffer commands;
    uint32_t query;
} ztk_i_vk_zone;

#if ZTK_I_WORKS

#include <stdlib.h>
#include <string.h>

#define ZTK_I_VK_FUNCTIONS(each) \
    each(vkAllocateCommandBuffers) each(vkBeginCommandBuffer) each(vkCmdResetQueryPool) each(vkCmdWriteTimestamp) \
        each(vkCreateCommandPool) each(vkCreateFence) each(vkCreateQueryPool) each(vkDestroyCommandPool) \
            each(vkDestroyFence) each(vkDestroyQueryPool) each(vkEndCommandBuffer) each(vkGetQueryPoolResults) \
                each(vkQueueSubmit) each(vkResetFences) each(vkWaitForFences)
#define ZTK_I_VK_MEMBER(name) PFN_##name name;
#define ZTK_I_VK_LOAD(name) whole &= (vk->name = ZTK_I_AS_FUNCTION(PFN_##name, load(device, #name))) != ZTK_I_NULL;
#define ZTK_I_VK_OF_INSTANCE(options, name) \
    ZTK_I_AS_FUNCTION(PFN_##name, (options)->get_instance_proc_addr((options)->instance, #name))

/* A query is free again only once its reset is seen to have run: until then it would give its last timestamp. */
typedef struct ztk_i_vk_slot {
    uint64_t begun_ns;
    int resolved, resetting;
    int collections; /* since it was resolved */
} ztk_i_vk_slot;

/* The validation layers forget a reset on the host that comes before the program has waited for the submission's fence.
 * So one is put off for as many frames as can be in flight, unless the queries are needed. */
enum { ZTK_I_VK_FRAMES_IN_FLIGHT = 4 };

/* The kinds of queue that may run vkCmdResetQueryPool: graphics, compute, video decoding and encoding, and optical
 * flow. Older headers lack names for the last three. */
enum { ZTK_I_VK_RESETTING_QUEUES = 0x1 | 0x2 | 0x20 | 0x40 | 0x100 };

struct ztk_vk {
    ztk_gpu *gpu;
    ztk_vk_options options; /* with no zones if the queue cannot be timed */
    VkQueryPool pool;
    VkCommandPool command_pool;
    VkFence fence;
    ztk_i_vk_slot *slots;
    int queue_can_reset;
    PFN_vkResetQueryPoolEXT reset_on_host;       /* may be NULL */
    PFN_vkGetCalibratedTimestampsEXT read_clock; /* likewise */
    ZTK_I_VK_FUNCTIONS(ZTK_I_VK_MEMBER)
};

/* Returns the bits of the queue's timestamps. With no family given, the fewest of any that has some. */
ZTK_I_FUNCTION uint32_t ztk_i_vk_study_queue(ztk_vk *vk)
{
    const ztk_vk_options *options = &vk->options;
    VkQueueFamilyProperties families[64];
    uint32_t count = 64;
    uint32_t bits = 0;
    ZTK_I_VK_OF_INSTANCE(options, vkGetPhysicalDeviceQueueFamilyProperties)(options->physical_device, &count, families);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t its = families[i].timestampValidBits;
        if (its == 0 || (options->queue_family != i && options->queue_family != VK_QUEUE_FAMILY_IGNORED))
            continue;
        bits = bits == 0 || its < bits ? its : bits;
        vk->queue_can_reset |= (families[i].queueFlags & ZTK_I_VK_RESETTING_QUEUES) != 0;
    }
    return bits;
}

/* Only for a device that has the feature enabled, since others have the function too. */
ZTK_I_FUNCTION void ztk_i_vk_allow_host_reset(ztk_vk *vk)
{
    if (!vk || vk->reset_on_host || vk->options.zones == 0)
        return;
    PFN_vkGetDeviceProcAddr load = ZTK_I_VK_OF_INSTANCE(&vk->options, vkGetDeviceProcAddr);
    PFN_vkVoidFunction reset = load(vk->options.device, "vkResetQueryPool");
    vk->reset_on_host =
        ZTK_I_AS_FUNCTION(PFN_vkResetQueryPoolEXT, reset ? reset : load(vk->options.device, "vkResetQueryPoolEXT"));
}

/* A device has the functions of only those extensions that it was made with. */
ZTK_I_FUNCTION void ztk_i_vk_find_clock(ztk_vk *vk, PFN_vkGetDeviceProcAddr load)
{
    static const char *const names[][2] = {
        {"vkGetCalibratedTimestampsKHR", "vkGetPhysicalDeviceCalibrateableTimeDomainsKHR"},
        {"vkGetCalibratedTimestampsEXT", "vkGetPhysicalDeviceCalibrateableTimeDomainsEXT"}};
    const ztk_vk_options *options = &vk->options;
    for (int i = 0; i < 2 && !vk->read_clock; i++) {
        PFN_vkVoidFunction read = load(options->device, names[i][0]);
        PFN_vkVoidFunction list = read ? options->get_instance_proc_addr(options->instance, names[i][1]) : ZTK_I_NULL;
        VkTimeDomainEXT domains[16];
        uint32_t count = 16;
        if (!list || ZTK_I_AS_FUNCTION(PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsEXT,
                                       list)(options->physical_device, &count, domains) < VK_SUCCESS)
            continue;
        while (count-- > 0) {
            if (domains[count] == VK_TIME_DOMAIN_DEVICE_EXT)
                vk->read_clock = ZTK_I_AS_FUNCTION(PFN_vkGetCalibratedTimestampsEXT, read);
        }
    }
}

ZTK_I_FUNCTION int ztk_i_vk_load(ztk_vk *vk)
{
    VkDevice device = vk->options.device;
    PFN_vkGetDeviceProcAddr load = ZTK_I_VK_OF_INSTANCE(&vk->options, vkGetDeviceProcAddr);
    int whole = 1;
    if (!load)
        return 0;
    ZTK_I_VK_FUNCTIONS(ZTK_I_VK_LOAD)
    if (vk->options.host_query_reset)
        ztk_i_vk_allow_host_reset(vk);
    ztk_i_vk_find_clock(vk, load);
    return whole;
}

/* The last query, which follows those of the zones, is for calibration. */
ZTK_I_FUNCTION uint32_t ztk_i_vk_last_query(const ztk_vk *vk)
{
    return 2 * vk->options.zones * vk->options.views;
}

/* Some drivers refuse a large pool, so this halves the zones until it is given one. */
ZTK_I_FUNCTION int ztk_i_vk_make_queries(ztk_vk *vk)
{
    for (; vk->options.zones > 0; vk->options.zones /= 2) {
        VkQueryPoolCreateInfo queries = {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                                         ZTK_I_NULL,
                                         0,
                                         VK_QUERY_TYPE_TIMESTAMP,
                                         ztk_i_vk_last_query(vk) + 1,
                                         0};
        VkQueryPool made;
        if (vk->vkCreateQueryPool(vk->options.device, &queries, ZTK_I_NULL, &made) == VK_SUCCESS) {
            vk->pool = made;
            return 1;
        }
    }
    return 0;
}

ZTK_I_FUNCTION int ztk_i_vk_make_objects(ztk_vk *vk)
{
    ztk_vk_options *options = &vk->options;
    VkFenceCreateInfo fence = {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO, ZTK_I_NULL, 0};
    VkCommandPoolCreateInfo pool = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, ZTK_I_NULL,
                                    VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, options->queue_family};
    if (!ztk_i_vk_make_queries(vk) || vk->vkCreateFence(options->device, &fence, ZTK_I_NULL, &vk->fence) != VK_SUCCESS)
        return 0;
    if (options->command_buffer || !options->queue)
        return 1;
    if (options->queue_family == VK_QUEUE_FAMILY_IGNORED ||
        vk->vkCreateCommandPool(options->device, &pool, ZTK_I_NULL, &vk->command_pool) != VK_SUCCESS)
        return 0;
    VkCommandBufferAllocateInfo buffer = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, ZTK_I_NULL, vk->command_pool,
                                          VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    return vk->vkAllocateCommandBuffers(options->device, &buffer, &options->command_buffer) == VK_SUCCESS;
}

ZTK_I_FUNCTION int ztk_i_vk_read(const ztk_vk *vk, uint32_t query, uint64_t *ticks)
{
    return vk->vkGetQueryPoolResults(vk->options.device, vk->pool, query, 1, sizeof *ticks, ticks, sizeof *ticks,
                                     VK_QUERY_RESULT_64_BIT) == VK_SUCCESS;
}

typedef struct ztk_i_vk_reading {
    uint64_t ticks, earliest_ns, latest_ns;
} ztk_i_vk_reading;

/* Resets the queries from that one on, has the queue write the last, and waits for it. */
ZTK_I_FUNCTION int ztk_i_vk_read_by_queue(ztk_vk *vk, uint32_t reset_from, ztk_i_vk_reading *reading)
{
    const ztk_vk_options *options = &vk->options;
    VkCommandBuffer commands = options->command_buffer;
    uint32_t last = ztk_i_vk_last_query(vk);
    VkCommandBufferBeginInfo begin = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, ZTK_I_NULL,
                                      VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT, ZTK_I_NULL};
    VkSubmitInfo submit = {
        VK_STRUCTURE_TYPE_SUBMIT_INFO, ZTK_I_NULL, 0, ZTK_I_NULL, ZTK_I_NULL, 1, &commands, 0, ZTK_I_NULL};
    if (vk->vkBeginCommandBuffer(commands, &begin) != VK_SUCCESS)
        return 0;
    if (vk->queue_can_reset)
        vk->vkCmdResetQueryPool(commands, vk->pool, reset_from, last + 1 - reset_from);
    else
        vk->reset_on_host(options->device, vk->pool, reset_from, last + 1 - reset_from);
    vk->vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, vk->pool, last);
    if (vk->vkEndCommandBuffer(commands) != VK_SUCCESS)
        return 0;
    reading->earliest_ns = ztk_gpu_now();
    if (vk->vkQueueSubmit(options->queue, 1, &submit, vk->fence) != VK_SUCCESS ||
        vk->vkWaitForFences(options->device, 1, &vk->fence, VK_TRUE, UINT64_MAX) != VK_SUCCESS)
        return 0;
    reading->latest_ns = ztk_gpu_now();
    return vk->vkResetFences(options->device, 1, &vk->fence) == VK_SUCCESS && ztk_i_vk_read(vk, last, &reading->ticks);
}

ZTK_I_FUNCTION int ztk_i_vk_reset_all(ztk_vk *vk)
{
    ztk_i_vk_reading unused;
    if (!vk->reset_on_host || !vk->read_clock)
        return vk->options.queue && ztk_i_vk_read_by_queue(vk, 0, &unused);
    vk->reset_on_host(vk->options.device, vk->pool, 0, ztk_i_vk_last_query(vk) + 1);
    return 1;
}

ZTK_I_FUNCTION int ztk_i_vk_read_directly(const ztk_vk *vk, ztk_i_vk_reading *reading)
{
    VkCalibratedTimestampInfoEXT domain = {VK_STRUCTURE_TYPE_CALIBRATED_TIMESTAMP_INFO_EXT, ZTK_I_NULL,
                                           VK_TIME_DOMAIN_DEVICE_EXT};
    uint64_t deviation;
    reading->earliest_ns = ztk_gpu_now();
    VkResult result = vk->read_clock(vk->options.device, 1, &domain, &reading->ticks, &deviation);
    reading->latest_ns = ztk_gpu_now();
    return result == VK_SUCCESS;
}

/* Where the device has calibrated timestamps enabled, ztk_vk_collect does this by itself. Otherwise this submits to the
 * queue, which nothing else may be using, and waits for it: so it is for moments when that is idle. */
ZTK_I_FUNCTION void ztk_vk_calibrate(ztk_vk *vk)
{
    ztk_i_vk_reading best = {0, 0, UINT64_MAX};
    for (int i = 0; i < 3 && vk && vk->options.zones > 0; i++) {
        ztk_i_vk_reading next;
        if ((vk->read_clock ? ztk_i_vk_read_directly(vk, &next)
                            : ztk_i_vk_read_by_queue(vk, ztk_i_vk_last_query(vk), &next)) &&
            next.latest_ns - next.earliest_ns < best.latest_ns - best.earliest_ns)
            best = next;
    }
    if (best.latest_ns != UINT64_MAX)
        ztk_gpu_calibrate(vk->gpu, best.ticks, best.earliest_ns, best.latest_ns);
}

/* With no way to read the counter at will, a zone still bounds the drift: it ran between its recording and now. */
ZTK_I_FUNCTION void ztk_i_vk_bound_drift(ztk_vk *vk)
{
    ztk_i_vk_reading best = {0, 0, 0};
    for (uint32_t zone = ZTK_GPU_NONE; (zone = ztk_gpu_next(vk->gpu, zone)) != ZTK_GPU_NONE;) {
        const ztk_i_vk_slot *slot = &vk->slots[zone / 2];
        uint64_t ticks;
        if (!slot->resolved && slot->begun_ns > best.earliest_ns &&
            ztk_i_vk_read(vk, zone * vk->options.views, &ticks)) {
            best.ticks = ticks;
            best.earliest_ns = slot->begun_ns;
        }
    }
    if (best.earliest_ns != 0)
        ztk_gpu_calibrate(vk->gpu, best.ticks, best.earliest_ns, ztk_gpu_now());
}

ZTK_I_FUNCTION void ztk_i_vk_collect_zone(ztk_vk *vk, VkCommandBuffer commands, uint32_t zone, int crowded)
{
    ztk_i_vk_slot *slot = &vk->slots[zone / 2];
    uint32_t views = vk->options.views;
    uint64_t ticks[2];
    if (!slot->resolved) {
        if (!ztk_i_vk_read(vk, (zone + 1) * views, &ticks[1]) || !ztk_i_vk_read(vk, zone * views, &ticks[0]))
            return;
        ztk_gpu_resolve(vk->gpu, zone, ticks[0]);
        ztk_gpu_resolve(vk->gpu, zone + 1, ticks[1]);
        slot->resolved = 1;
    }
    if (slot->resetting) {
        if (ztk_i_vk_read(vk, zone * views, &ticks[0]) || ztk_i_vk_read(vk, (zone + 1) * views, &ticks[1]))
            return;
    } else if (commands && vk->queue_can_reset) {
        vk->vkCmdResetQueryPool(commands, vk->pool, zone * views, 2 * views);
        slot->resetting = 1;
        return;
    } else if (vk->reset_on_host && (crowded || ++slot->collections >= ZTK_I_VK_FRAMES_IN_FLIGHT)) {
        vk->reset_on_host(vk->options.device, vk->pool, zone * views, 2 * views);
    } else {
        return;
    }
    slot->resolved = slot->resetting = slot->collections = 0;
    ztk_gpu_release(vk->gpu, zone);
}

/* Records the zones that the GPU has finished, and never waits for it. Call it once a frame. It records the resets of
 * their queries in `commands`, which must be outside a render pass, and be submitted once to the queue. With
 * `host_query_reset` it may be null. */
ZTK_I_FUNCTION void ztk_vk_collect(ztk_vk *vk, VkCommandBuffer commands)
{
    if (!vk)
        return;
    if (ztk_gpu_wants_calibration(vk->gpu))
        (vk->read_clock ? ztk_vk_calibrate : ztk_i_vk_bound_drift)(vk);
    uint32_t held = 0;
    for (uint32_t zone = ZTK_GPU_NONE; (zone = ztk_gpu_next(vk->gpu, zone)) != ZTK_GPU_NONE;)
        held++;
    for (uint32_t zone = ZTK_GPU_NONE; (zone = ztk_gpu_next(vk->gpu, zone)) != ZTK_GPU_NONE;)
        ztk_i_vk_collect_zone(vk, commands, zone, held > vk->options.zones / 2);
}

/* The queue must have finished all that has zones in it. Those are recorded. */
ZTK_I_FUNCTION void ztk_vk_destroy(ztk_vk *vk)
{
    if (!vk)
        return;
    ztk_vk_collect(vk, ZTK_I_NULL);
    ztk_gpu_destroy(vk->gpu);
    if (vk->pool)
        vk->vkDestroyQueryPool(vk->options.device, vk->pool, ZTK_I_NULL);
    if (vk->fence)
        vk->vkDestroyFence(vk->options.device, vk->fence, ZTK_I_NULL);
    if (vk->command_pool)
        vk->vkDestroyCommandPool(vk->options.device, vk->command_pool, ZTK_I_NULL);
    free(vk->slots);
    free(vk);
}

/* May submit to the queue, and wait for it. A queue that cannot be timed is noted in the trace. NULL if an option is
 * missing or out of range, or memory has run out. */
ZTK_I_FUNCTION ztk_vk *ztk_vk_create(const ztk_vk_options *options)
{
    if (!options || !options->get_instance_proc_addr || !options->physical_device || !options->device ||
        options->zones - 1 >= ZTK_GPU_MOST_ZONES || options->views - 1 >= 32 ||
        !ZTK_I_VK_OF_INSTANCE(options, vkGetPhysicalDeviceProperties) ||
        !ZTK_I_VK_OF_INSTANCE(options, vkGetPhysicalDeviceQueueFamilyProperties))
        return ZTK_I_NULL;
    ztk_vk *vk = ZTK_I_CAST(ztk_vk *, calloc(1, sizeof *vk));
    if (!vk)
        return ZTK_I_NULL;
    vk->options = *options;
    VkPhysicalDeviceProperties device;
    ZTK_I_VK_OF_INSTANCE(options, vkGetPhysicalDeviceProperties)(options->physical_device, &device);
    ztk_gpu_options facts = ZTK_GPU_OPTIONS_INIT;
    facts.name = options->name ? options->name : device.deviceName;
    facts.ns_per_tick = ZTK_I_CAST(double, device.limits.timestampPeriod);
    facts.counter_bits = ztk_i_vk_study_queue(vk);
    facts.flags = ZTK_GPU_KEEP_QUERIES;
    if (facts.counter_bits == 0) {
        facts.note = "The Vulkan queue has no timestamps, so there are no GPU zones.";
        vk->options.zones = 0;
    } else if (!vk->queue_can_reset && !options->host_query_reset) {
        facts.note = "A Vulkan queue for transfers alone cannot reset queries, so there are no GPU zones. Enable the "
                     "device's feature hostQueryReset, and set host_query_reset.";
        vk->options.zones = 0;
    } else if (!ztk_i_vk_load(vk) || !(vk->queue_can_reset || vk->reset_on_host) || !ztk_i_vk_make_objects(vk) ||
               !ztk_i_vk_reset_all(vk)) {
        facts.note = "Vulkan refused to make or to reset the timestamp queries, so there are no GPU zones.";
        vk->options.zones = 0;
    } else if (!vk->read_clock) {
        facts.note = "The Vulkan device has no calibrated timestamps enabled. Durations are right, but zones can drift "
                     "from the CPU's by about a frame until ztk_vk_calibrate is called.";
    }
    facts.zones = vk->options.zones;
    vk->slots = ZTK_I_CAST(ztk_i_vk_slot *, calloc(facts.zones + 1, sizeof *vk->slots));
    vk->gpu = vk->slots ? ztk_gpu_create(&facts) : ZTK_I_NULL;
    if (!vk->gpu) {
        ztk_vk_destroy(vk);
        return ZTK_I_NULL;
    }
    ztk_vk_calibrate(vk);
    return vk;
}

ZTK_I_INLINE ztk_i_vk_zone ztk_i_vk_no_zone(void)
{
    ztk_i_vk_zone none = {ZTK_I_NULL, ZTK_I_NULL, ZTK_GPU_NONE};
    return none;
}

/* Both ends wait for the commands before them, so that zones nest as they were recorded. */
ZTK_I_FUNCTION void ztk_i_vk_stamp(const ztk_i_vk_zone *zone, uint32_t query)
{
    const ztk_vk *vk = zone->vk;
    vk->vkCmdWriteTimestamp(zone->commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, vk->pool, query * vk->options.views);
}

ZTK_I_FUNCTION ztk_i_vk_zone ztk_i_vk_begin(ztk_vk *vk, VkCommandBuffer commands, ztk_site *site, const char *name,
                                            size_t size)
{
    ztk_i_vk_zone zone = {vk, commands, vk ? ztk_gpu_begin(vk->gpu, site, name, size) : ZTK_GPU_NONE};
    if (zone.query == ZTK_GPU_NONE)
        return ztk_i_vk_no_zone();
    if (!vk->read_clock)
        vk->slots[zone.query / 2].begun_ns = ztk_gpu_now();
    ztk_i_vk_stamp(&zone, zone.query);
    return zone;
}

ZTK_I_FUNCTION void ztk_i_vk_end(ztk_i_vk_zone *zone)
{
    if (!zone->vk)
        return;
    ztk_i_vk_stamp(zone, zone->query + 1);
    ztk_gpu_end(zone->vk->gpu, zone->query);
    zone->vk = ZTK_I_NULL;
}

#else

ZTK_I_INLINE ztk_vk *ztk_vk_create(const ztk_vk_options *options)
{
    (void)options;
    return ZTK_I_NULL;
}

ZTK_I_INLINE void ztk_vk_calibrate(ztk_vk *vk)
{
    (void)vk;
}

ZTK_I_INLINE void ztk_vk_collect(ztk_vk *vk, VkCommandBuffer commands)
{
    (void)vk, (void)commands;
}

ZTK_I_INLINE void ztk_vk_destroy(ztk_vk *vk)
{
    (void)vk;
}

/* Only its type is used. */
ztk_i_vk_zone ztk_i_vk_begin(ztk_vk *vk, VkCommandBuffer commands, ztk_site *site, const char *name, size_t size);

#endif

/* NOLINTEND */

#endif
