/* Tracy's GPU zones for Vulkan, over <zonetick/vulkan.h>. With TRACY_VK_USE_SYMBOL_TABLE it links to none of Vulkan's
 * functions, and a context is made from the two that load them. */
#ifndef ZTK_TRACY_VULKAN_HPP
#define ZTK_TRACY_VULKAN_HPP

#include "Tracy.hpp"

/* NOLINTBEGIN */

#ifdef TRACY_ENABLE

#include "../detail/adapter.hpp"

#include "../../zonetick/vulkan.h"

namespace tracy
{

class VkCtx
{
public:
    explicit VkCtx(ztk_vk *vk) : vk_(vk) {}
    VkCtx(const VkCtx &) = delete;
    VkCtx &operator=(const VkCtx &) = delete;
    ~VkCtx() { ztk_vk_destroy(vk_); }

    void Name(const char *name, size_t size) { ztk_gpu_rename(vk_ ? vk_->gpu : nullptr, name, size); }

    /* To collect without commands is to say that the device can reset queries on the host. */
    void Collect(VkCommandBuffer commands)
    {
        if (!commands)
            ztk_i_vk_allow_host_reset(vk_);
        ztk_vk_collect(vk_, commands);
    }

private:
    friend class VkCtxScope;
    ztk_vk *vk_;
};

namespace detail
{

/* Without a queue, the queries are reset and the clock is read on the host. */
inline VkCtx *vk_context(PFN_vkGetInstanceProcAddr load, VkInstance instance, VkPhysicalDevice physical_device,
                         VkDevice device, VkQueue queue, VkCommandBuffer commands)
{
    ztk_vk_options options = ZTK_VK_OPTIONS_INIT;
    options.get_instance_proc_addr = load;
    options.instance = instance;
    options.physical_device = physical_device;
    options.device = device;
    options.queue = queue;
    options.queue_family = VK_QUEUE_FAMILY_IGNORED;
    options.zones = gpu_zones;
    options.host_query_reset = !queue;
    options.command_buffer = commands;
    return new VkCtx(ztk_vk_create(&options));
}

#ifndef TRACY_VK_USE_SYMBOL_TABLE
/* These contexts are given no instance. In its place goes the address of the one function that has to be loaded from
 * it, and the others are as the program has declared them. Only this loader ever sees that address. */
inline VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL vk_function(VkInstance list_domains, const char *name)
{
    if (strcmp(name, "vkGetDeviceProcAddr") == 0)
        return ZTK_I_AS_FUNCTION(PFN_vkVoidFunction, vkGetDeviceProcAddr);
    if (strcmp(name, "vkGetPhysicalDeviceProperties") == 0)
        return ZTK_I_AS_FUNCTION(PFN_vkVoidFunction, vkGetPhysicalDeviceProperties);
    if (strcmp(name, "vkGetPhysicalDeviceQueueFamilyProperties") == 0)
        return ZTK_I_AS_FUNCTION(PFN_vkVoidFunction, vkGetPhysicalDeviceQueueFamilyProperties);
    return strstr(name, "CalibrateableTimeDomains") ? reinterpret_cast<PFN_vkVoidFunction>(list_domains) : nullptr;
}
#endif

} // namespace detail

#ifdef TRACY_VK_USE_SYMBOL_TABLE

inline VkCtx *CreateVkContext(VkInstance instance, VkPhysicalDevice physical_device, VkDevice device, VkQueue queue,
                              VkCommandBuffer commands, PFN_vkGetInstanceProcAddr load, PFN_vkGetDeviceProcAddr,
                              bool = false)
{
    return detail::vk_context(load, instance, physical_device, device, queue, commands);
}

inline VkCtx *CreateVkContext(VkInstance instance, VkPhysicalDevice physical_device, VkDevice device,
                              PFN_vkGetInstanceProcAddr load, PFN_vkGetDeviceProcAddr)
{
    return detail::vk_context(load, instance, physical_device, device, nullptr, nullptr);
}

#else

inline VkCtx *CreateVkContext(VkPhysicalDevice physical_device, VkDevice device, VkQueue queue,
                              VkCommandBuffer commands,
                              PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsEXT list_domains = nullptr,
                              PFN_vkGetCalibratedTimestampsEXT = nullptr)
{
    return detail::vk_context(detail::vk_function, reinterpret_cast<VkInstance>(list_domains), physical_device, device,
                              queue, commands);
}

inline VkCtx *CreateVkContext(VkPhysicalDevice physical_device, VkDevice device, PFN_vkResetQueryPoolEXT,
                              PFN_vkGetPhysicalDeviceCalibrateableTimeDomainsEXT list_domains,
                              PFN_vkGetCalibratedTimestampsEXT)
{
    return CreateVkContext(physical_device, device, VkQueue(), VkCommandBuffer(), list_domains);
}

#endif

inline void DestroyVkContext(VkCtx *context)
{
    delete context;
}

class VkCtxScope
{
public:
    VkCtxScope(VkCtx *context, VkCommandBuffer commands, const detail::gpu_place &at)
        : zone_(at.site && context ? ztk_i_vk_begin(context->vk_, commands, at.site, at.name, at.name_size)
                                   : ztk_i_vk_no_zone())
    {
    }

    VkCtxScope(VkCtx *context, const SourceLocationData *location, VkCommandBuffer commands, bool active)
        : VkCtxScope(context, commands, detail::gpu_place(location, active))
    {
    }

    VkCtxScope(VkCtx *context, const SourceLocationData *location, VkCommandBuffer commands, int32_t, bool active)
        : VkCtxScope(context, location, commands, active)
    {
    }

    VkCtxScope(VkCtx *context, uint32_t line, const char *file, size_t file_size, const char *function,
               size_t function_size, const char *name, size_t name_size, VkCommandBuffer commands, bool active)
        : VkCtxScope(context, commands,
                     detail::gpu_place(line, file, file_size, function, function_size, name, name_size, active))
    {
    }

    VkCtxScope(VkCtx *context, uint32_t line, const char *file, size_t file_size, const char *function,
               size_t function_size, const char *name, size_t name_size, VkCommandBuffer commands, int32_t, bool active)
        : VkCtxScope(context, line, file, file_size, function, function_size, name, name_size, commands, active)
    {
    }

    VkCtxScope(const VkCtxScope &) = delete;
    VkCtxScope &operator=(const VkCtxScope &) = delete;
    ~VkCtxScope() { ztk_i_vk_end(&zone_); }

private:
    ztk_i_vk_zone zone_;
};

} // namespace tracy

using TracyVkCtx = tracy::VkCtx *;

#define ZTK_I_TRACY_VK_ZONE(id, context, variable, commands, name, color, active) \
    ZTK_I_TRACY_SITE(id, name, color); \
    ::tracy::VkCtxScope variable(context, commands, ::tracy::detail::gpu_place(id, active))

#else

namespace tracy
{
class VkCtxScope
{
};
} // namespace tracy

using TracyVkCtx = void *;

#endif

/* The arguments tell the three apart. All of these end in a semicolon of their own, as in Tracy. */
#define TracyVkContext(...) ZTK_I_TRACY_ELSE(nullptr, ::tracy::CreateVkContext(__VA_ARGS__);)
#define TracyVkContextCalibrated TracyVkContext
#define TracyVkContextHostCalibrated TracyVkContext
#define TracyVkDestroy(context) ZTK_I_TRACY(::tracy::DestroyVkContext(context);)
#define TracyVkContextName(context, name, size) ZTK_I_TRACY((context)->Name(name, size);)
#define TracyVkCollect(context, commands) ZTK_I_TRACY((context)->Collect(commands);)
#define TracyVkCollectHost(context) TracyVkCollect(context, nullptr)

#define TracyVkNamedZoneC(context, variable, commands, name, color, active) \
    ZTK_I_TRACY(ZTK_I_TRACY_VK_ZONE(ZTK_I_UNIQUE, context, variable, commands, name, color, active);)
#define TracyVkNamedZone(context, variable, commands, name, active) \
    TracyVkNamedZoneC(context, variable, commands, name, 0, active)
#define TracyVkZoneC(context, commands, name, color) \
    ZTK_I_TRACY(SuppressVarShadowWarning( \
        ZTK_I_TRACY_VK_ZONE(ZTK_I_UNIQUE, context, ___tracy_gpu_zone, commands, name, color, true)))
#define TracyVkZone(context, commands, name) TracyVkZoneC(context, commands, name, 0)
#define TracyVkZoneTransient(context, variable, commands, name, active) \
    ZTK_I_TRACY(::tracy::VkCtxScope variable(context, ZTK_I_TRACY_HERE(name), commands, static_cast<bool>(active));)

/* A GPU zone has no call stack. */
#define TracyVkNamedZoneCS(context, variable, commands, name, color, depth, active) \
    TracyVkNamedZoneC(context, variable, commands, name, color, active)
#define TracyVkNamedZoneS(context, variable, commands, name, depth, active) \
    TracyVkNamedZone(context, variable, commands, name, active)
#define TracyVkZoneCS(context, commands, name, color, depth) TracyVkZoneC(context, commands, name, color)
#define TracyVkZoneS(context, commands, name, depth) TracyVkZone(context, commands, name)
#define TracyVkZoneTransientS(context, variable, commands, name, depth, active) \
    TracyVkZoneTransient(context, variable, commands, name, active)

/* NOLINTEND */

#endif
