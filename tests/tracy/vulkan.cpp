/* GPU zones as a program written for Tracy marks them, on a real Vulkan driver under the validation layers, which
 * print what they find. The argument is the kind of context: plain, calibrated or host; or "many" for a plain one that
 * is collected on the host, with more zones than it has queries for. */
#include <vulkan/vulkan.h>

#include <string>
#include <tracy/TracyVulkan.hpp>

namespace
{

VkInstance instance;
VkPhysicalDevice physical_device;
VkDevice device;
VkQueue queue;
VkCommandPool pool;
VkCommandBuffer commands;

void check(VkResult result)
{
    if (result < VK_SUCCESS)
        exit(1);
}

template <class Info>
Info info(VkStructureType type)
{
    Info made{};
    made.sType = type;
    return made;
}

void open_instance()
{
    const char *layer = "VK_LAYER_KHRONOS_validation";
    auto application = info<VkApplicationInfo>(VK_STRUCTURE_TYPE_APPLICATION_INFO);
    application.apiVersion = VK_API_VERSION_1_2;
    auto wanted = info<VkInstanceCreateInfo>(VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO);
    wanted.pApplicationInfo = &application;
    wanted.enabledLayerCount = 1;
    wanted.ppEnabledLayerNames = &layer;
    check(vkCreateInstance(&wanted, nullptr, &instance));
    uint32_t count = 1;
    check(vkEnumeratePhysicalDevices(instance, &count, &physical_device));
}

void open_device(bool calibrated)
{
    const char *extension = VK_EXT_CALIBRATED_TIMESTAMPS_EXTENSION_NAME;
    const float priority = 1;
    auto queues = info<VkDeviceQueueCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO);
    queues.queueCount = 1;
    queues.pQueuePriorities = &priority;
    auto reset =
        info<VkPhysicalDeviceHostQueryResetFeatures>(VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_QUERY_RESET_FEATURES);
    reset.hostQueryReset = calibrated;
    auto wanted = info<VkDeviceCreateInfo>(VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO);
    wanted.pNext = &reset;
    wanted.queueCreateInfoCount = 1;
    wanted.pQueueCreateInfos = &queues;
    wanted.enabledExtensionCount = calibrated;
    wanted.ppEnabledExtensionNames = &extension;
    check(vkCreateDevice(physical_device, &wanted, nullptr, &device));
    vkGetDeviceQueue(device, 0, 0, &queue);

    auto pooling = info<VkCommandPoolCreateInfo>(VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO);
    pooling.flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT;
    check(vkCreateCommandPool(device, &pooling, nullptr, &pool));
    auto buffer = info<VkCommandBufferAllocateInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO);
    buffer.commandPool = pool;
    buffer.commandBufferCount = 1;
    check(vkAllocateCommandBuffers(device, &buffer, &commands));
}

#define LOADED(name) reinterpret_cast<PFN_##name>(vkGetInstanceProcAddr(instance, #name))

TracyVkCtx make_context(const std::string &kind)
{
#ifdef TRACY_VK_USE_SYMBOL_TABLE
    if (kind == "host")
        return TracyVkContextHostCalibrated(instance, physical_device, device, vkGetInstanceProcAddr,
                                            vkGetDeviceProcAddr);
    return TracyVkContext(instance, physical_device, device, queue, commands, vkGetInstanceProcAddr,
                          vkGetDeviceProcAddr);
#else
    if (kind == "host")
        return TracyVkContextHostCalibrated(physical_device, device, LOADED(vkResetQueryPool),
                                            LOADED(vkGetPhysicalDeviceCalibrateableTimeDomainsEXT),
                                            LOADED(vkGetCalibratedTimestampsEXT));
    if (kind == "calibrated")
        return TracyVkContextCalibrated(physical_device, device, queue, commands,
                                        LOADED(vkGetPhysicalDeviceCalibrateableTimeDomainsEXT),
                                        LOADED(vkGetCalibratedTimestampsEXT));
    return TracyVkContext(physical_device, device, queue, commands);
#endif
}

void draw(TracyVkCtx context, int frame)
{
    ZoneScoped;
    TracyVkZoneC(context, commands, "frame", tracy::Color::Red);
    {
        TracyVkZoneS(context, commands, "clear", 4);
    }
    TracyVkNamedZone(context, inactive, commands, "inactive", false);
    std::string name = "pass " + std::to_string(frame % 2);
    TracyVkZoneTransient(context, pass, commands, name.c_str(), true);
}

} // namespace

int main(int argc, char **argv)
{
    const std::string kind = argc > 1 ? argv[1] : "";
    open_instance();
    open_device(kind != "plain");
    TracyVkCtx context = make_context(kind);
    TracyVkContextName(context, "main queue", 10);
    for (int frame = 0; frame < (kind == "many" ? 40 : 4); frame++) {
        auto begin = info<VkCommandBufferBeginInfo>(VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO);
        check(vkBeginCommandBuffer(commands, &begin));
        if (kind == "host" || kind == "many") {
            TracyVkCollectHost(context);
        } else {
            TracyVkCollect(context, commands);
        }
        for (int i = 0; i < (kind == "many" ? 300 : 1); i++)
            draw(context, frame);
        check(vkEndCommandBuffer(commands));
        auto submit = info<VkSubmitInfo>(VK_STRUCTURE_TYPE_SUBMIT_INFO);
        submit.commandBufferCount = 1;
        submit.pCommandBuffers = &commands;
        check(vkQueueSubmit(queue, 1, &submit, nullptr));
        check(vkQueueWaitIdle(queue));
    }
    TracyVkDestroy(context);
    vkDestroyCommandPool(device, pool, nullptr);
    vkDestroyDevice(device, nullptr);
    vkDestroyInstance(instance, nullptr);
}
