/* Scenes on a real Vulkan driver, under the validation layers. The first argument of each says what the device has
 * enabled: "c" for calibrated timestamps and "h" for resetting queries on the host. With "v" there may be two views,
 * with "q" the queue is not told, and with "n" it has no timestamps. With "t" it is for transfers alone, and with "s"
 * the driver refuses large pools of queries. */
#include "../programs/subject.h"

#include <zonetick/vulkan.h>

#define DO(call) EXPECT((call) == VK_SUCCESS)

enum { BUFFER_BYTES = 16 << 20, THREADS = 4, IN_FLIGHT = 2 };

static struct {
    const char *enabled;
    ztk_vk_options options;
    VkDebugUtilsMessengerEXT messenger;
    VkBuffer buffer;
    VkDeviceMemory memory;
    VkCommandPool pools[THREADS + 1];
    VkCommandBuffer commands[THREADS + 1][IN_FLIGHT];
    VkFence fences[IN_FLIGHT];
    ztk_vk *vk;
} the = {.options = ZTK_VK_OPTIONS_INIT};

static VkBool32 complain(VkDebugUtilsMessageSeverityFlagBitsEXT severity, VkDebugUtilsMessageTypeFlagsEXT type,
                         const VkDebugUtilsMessengerCallbackDataEXT *message, void *unused)
{
    (void)severity, (void)type, (void)unused;
    fprintf(stderr, "validation: %s\n", message->pMessage);
    _exit(97);
}

static void open_instance(void)
{
    ztk_vk_options *o = &the.options;
    DO(vkCreateInstance(
        &(VkInstanceCreateInfo){.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                .pApplicationInfo = &(VkApplicationInfo){.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                                                         .apiVersion = VK_API_VERSION_1_2},
                                .enabledLayerCount = 1,
                                .ppEnabledLayerNames = (const char *[]){"VK_LAYER_KHRONOS_validation"},
                                .enabledExtensionCount = 1,
                                .ppEnabledExtensionNames = (const char *[]){VK_EXT_DEBUG_UTILS_EXTENSION_NAME}},
        NULL, &o->instance));
    DO(((PFN_vkCreateDebugUtilsMessengerEXT)vkGetInstanceProcAddr(o->instance, "vkCreateDebugUtilsMessengerEXT"))(
        o->instance,
        &(VkDebugUtilsMessengerCreateInfoEXT){.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
                                              .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                                                                 VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
                                              .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT |
                                                             VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT,
                                              .pfnUserCallback = complain},
        NULL, &the.messenger));
    VkPhysicalDevice devices[8];
    uint32_t count = 8;
    DO(vkEnumeratePhysicalDevices(o->instance, &count, devices));
    for (uint32_t i = 0; i < count; i++) {
        VkPhysicalDeviceProperties properties;
        vkGetPhysicalDeviceProperties(devices[i], &properties);
        o->physical_device = properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU ? devices[i] : o->physical_device;
    }
    EXPECT(o->physical_device);
}

static void make_objects(VkDevice device)
{
    DO(vkCreateBuffer(device,
                      &(VkBufferCreateInfo){.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                            .size = BUFFER_BYTES,
                                            .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT},
                      NULL, &the.buffer));
    VkMemoryRequirements needs;
    vkGetBufferMemoryRequirements(device, the.buffer, &needs);
    DO(vkAllocateMemory(device, &(VkMemoryAllocateInfo){VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, NULL, needs.size, 0},
                        NULL, &the.memory));
    DO(vkBindBufferMemory(device, the.buffer, the.memory, 0));
    for (int i = 0; i <= THREADS; i++) {
        DO(vkCreateCommandPool(device,
                               &(VkCommandPoolCreateInfo){VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, NULL,
                                                          VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, 0},
                               NULL, &the.pools[i]));
        DO(vkAllocateCommandBuffers(device,
                                    &(VkCommandBufferAllocateInfo){VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, NULL,
                                                                   the.pools[i], VK_COMMAND_BUFFER_LEVEL_PRIMARY,
                                                                   IN_FLIGHT},
                                    the.commands[i]));
    }
    for (int i = 0; i < IN_FLIGHT; i++)
        DO(vkCreateFence(device,
                         &(VkFenceCreateInfo){VK_STRUCTURE_TYPE_FENCE_CREATE_INFO, NULL, VK_FENCE_CREATE_SIGNALED_BIT},
                         NULL, &the.fences[i]));
}

/* The driver has one queue, which can do everything. These make it out to be less. */
static void lesser_families(VkPhysicalDevice device, uint32_t *count, VkQueueFamilyProperties *families)
{
    vkGetPhysicalDeviceQueueFamilyProperties(device, count, families);
    if (strchr(the.enabled, 'n'))
        families[0].timestampValidBits = 0;
    if (strchr(the.enabled, 't'))
        families[0].queueFlags = VK_QUEUE_TRANSFER_BIT;
}

static VkResult create_small_pool(VkDevice device, const VkQueryPoolCreateInfo *info,
                                  const VkAllocationCallbacks *allocator, VkQueryPool *pool)
{
    return info->queryCount > 512 ? VK_ERROR_OUT_OF_DEVICE_MEMORY : vkCreateQueryPool(device, info, allocator, pool);
}

static PFN_vkVoidFunction load_for_lesser_device(VkDevice device, const char *name)
{
    if (strchr(the.enabled, 't') && strcmp(name, "vkCmdResetQueryPool") == 0)
        return abort;
    if (strchr(the.enabled, 's') && strcmp(name, "vkCreateQueryPool") == 0)
        return (PFN_vkVoidFunction)create_small_pool;
    return vkGetDeviceProcAddr(device, name);
}

static PFN_vkVoidFunction load_lesser(VkInstance instance, const char *name)
{
    if (strcmp(name, "vkGetDeviceProcAddr") == 0)
        return (PFN_vkVoidFunction)load_for_lesser_device;
    return strstr(name, "QueueFamilyProperties") ? (PFN_vkVoidFunction)lesser_families
                                                 : vkGetInstanceProcAddr(instance, name);
}

static void open_device(const char *enabled, uint32_t zones)
{
    ztk_vk_options *o = &the.options;
    open_instance();
    the.enabled = enabled;
    o->get_instance_proc_addr = strpbrk(enabled, "nts") ? load_lesser : vkGetInstanceProcAddr;
    o->name = "queue";
    o->zones = zones;
    o->views = strchr(enabled, 'v') ? 2 : 1;
    o->host_query_reset = strchr(enabled, 'h') != NULL;
    VkPhysicalDeviceMultiviewFeatures multiview = {.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MULTIVIEW_FEATURES,
                                                   .multiview = VK_TRUE};
    DO(vkCreateDevice(
        o->physical_device,
        &(VkDeviceCreateInfo){
            .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
            .pNext =
                &(VkPhysicalDeviceHostQueryResetFeatures){VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES,
                                                          &multiview, (VkBool32)o->host_query_reset},
            .queueCreateInfoCount = 1,
            .pQueueCreateInfos = &(VkDeviceQueueCreateInfo){.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                                            .queueCount = 1,
                                                            .pQueuePriorities = &(float){1}},
            .enabledExtensionCount = strchr(enabled, 'c') != NULL,
            .ppEnabledExtensionNames = (const char *[]){VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME}},
        NULL, &o->device));
    vkGetDeviceQueue(o->device, 0, 0, &o->queue);
    make_objects(o->device);
    ztk_vk_options given = *o;
    given.queue = strchr(enabled, 'q') ? VK_NULL_HANDLE : o->queue;
    the.vk = ztk_vk_create(&given);
}

/* The layers complain of whatever is left. */
static int close_device(void)
{
    const ztk_vk_options *o = &the.options;
    DO(vkDeviceWaitIdle(o->device));
    ztk_vk_destroy(the.vk);
    for (int i = 0; i <= THREADS; i++)
        vkDestroyCommandPool(o->device, the.pools[i], NULL);
    for (int i = 0; i < IN_FLIGHT; i++)
        vkDestroyFence(o->device, the.fences[i], NULL);
    vkDestroyBuffer(o->device, the.buffer, NULL);
    vkFreeMemory(o->device, the.memory, NULL);
    vkDestroyDevice(o->device, NULL);
    ((PFN_vkDestroyDebugUtilsMessengerEXT)vkGetInstanceProcAddr(o->instance, "vkDestroyDebugUtilsMessengerEXT"))(
        o->instance, the.messenger, NULL);
    vkDestroyInstance(o->instance, NULL);
    return 0;
}

static VkCommandBuffer begin_commands(VkCommandBuffer commands)
{
    DO(vkBeginCommandBuffer(commands,
                            &(VkCommandBufferBeginInfo){.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO}));
    return commands;
}

static void submit(const VkCommandBuffer *commands, uint32_t count, VkFence fence)
{
    DO(vkResetFences(the.options.device, 1, &fence));
    DO(vkQueueSubmit(the.options.queue, 1,
                     &(VkSubmitInfo){.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                                     .commandBufferCount = count,
                                     .pCommandBuffers = commands},
                     fence));
}

static void wait_for(VkFence fence)
{
    DO(vkWaitForFences(the.options.device, 1, &fence, VK_TRUE, UINT64_MAX));
}

static void *record_part(void *given)
{
    ZTK_ZONE("record");
    VkCommandBuffer commands = begin_commands(given);
    {
        ZTK_VK_ZONE_COLOR(the.vk, commands, "part", ZTK_COLOR_RED);
        ZTK_VK_ZONE_DYNAMIC(the.vk, commands, "fill it", 4);
        vkCmdFillBuffer(commands, the.buffer, 0, 65536, 7);
    }
    DO(vkEndCommandBuffer(commands));
    return NULL;
}

/* Threads record at once, with two frames in flight, and few enough queries that each is used many times. */
SCENE(threads)
{
    open_device(arguments[0], (uint32_t)number(arguments[1]));
    for (int frame = 0; frame < 30; frame++) {
        int turn = frame % IN_FLIGHT;
        wait_for(the.fences[turn]);
        pthread_t threads[THREADS];
        VkCommandBuffer all[THREADS + 1];
        for (int i = 0; i < THREADS; i++)
            threads[i] = start_thread(record_part, all[THREADS - 1 - i] = the.commands[i][turn]);
        all[THREADS] = begin_commands(the.commands[THREADS][turn]);
        ztk_vk_collect(the.vk, the.options.host_query_reset ? VK_NULL_HANDLE : all[THREADS]);
        DO(vkEndCommandBuffer(all[THREADS]));
        for (int i = 0; i < THREADS; i++)
            pthread_join(threads[i], NULL);
        submit(all, THREADS + 1, the.fences[turn]);
    }
    return close_device();
}

SCENE(timed)
{
    open_device(arguments[0], 16);
    for (int i = 0; i < 6; i++) {
        ZTK_BEGIN(wall, "wall");
        VkCommandBuffer commands = begin_commands(the.commands[0][0]);
        ztk_vk_collect(the.vk, commands);
        ZTK_VK_BEGIN(work, the.vk, commands, "work");
        for (uint32_t fills = 0; fills < 20; fills++)
            vkCmdFillBuffer(commands, the.buffer, 0, BUFFER_BYTES, fills + 1);
        ZTK_VK_END(work);
        DO(vkEndCommandBuffer(commands));
        submit(&commands, 1, the.fences[0]);
        wait_for(the.fences[0]);
        ZTK_END(wall);
    }
    ztk_vk_calibrate(the.vk);
    return close_device();
}

SCENE(two_views)
{
    VkRenderPass pass;
    VkFramebuffer framebuffer;
    open_device(arguments[0], 8);
    VkDevice device = the.options.device;
    VkRenderPassMultiviewCreateInfo views = {
        .sType = VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO, .subpassCount = 1, .pViewMasks = &(uint32_t){3}};
    DO(vkCreateRenderPass(device,
                          &(VkRenderPassCreateInfo){.sType = VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO,
                                                    .pNext = &views,
                                                    .subpassCount = 1,
                                                    .pSubpasses = &(VkSubpassDescription){0}},
                          NULL, &pass));
    DO(vkCreateFramebuffer(
        device,
        &(VkFramebufferCreateInfo){VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO, NULL, 0, pass, 0, NULL, 64, 64, 1}, NULL,
        &framebuffer));
    VkRenderPassBeginInfo begin = {
        VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO, NULL, pass, framebuffer, {{0, 0}, {64, 64}}, 0, NULL};
    for (int frame = 0; frame < 10; frame++) {
        VkCommandBuffer commands = begin_commands(the.commands[0][0]);
        ztk_vk_collect(the.vk, commands);
        ZTK_VK_BEGIN(around, the.vk, commands, "around");
        vkCmdBeginRenderPass(commands, &begin, VK_SUBPASS_CONTENTS_INLINE);
        ZTK_VK_BEGIN(inside, the.vk, commands, "inside");
        ZTK_VK_END(inside);
        vkCmdEndRenderPass(commands);
        ZTK_VK_END(around);
        DO(vkEndCommandBuffer(commands));
        submit(&commands, 1, the.fences[0]);
        wait_for(the.fences[0]);
    }
    vkDestroyFramebuffer(device, framebuffer, NULL);
    vkDestroyRenderPass(device, pass, NULL);
    return close_device();
}

SCENE(never_submitted)
{
    open_device(arguments[0], 16);
    record_part(the.commands[0][0]);
    ztk_vk_collect(the.vk, VK_NULL_HANDLE);
    return close_device();
}

/* Shows that the layers are watching. */
SCENE(invalid)
{
    open_device("", 16);
    vkCmdFillBuffer(the.commands[0][0], the.buffer, 0, 4, 0);
    return close_device();
}
