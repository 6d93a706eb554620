/* Tracy's GPU zones for OpenCL 1.2 and later, over <zonetick/opencl.h>. */
#ifndef ZTK_TRACY_OPENCL_HPP
#define ZTK_TRACY_OPENCL_HPP

#include "Tracy.hpp"

/* NOLINTBEGIN */

#ifdef TRACY_ENABLE

#include "../detail/adapter.hpp"

#include "../../zonetick/opencl.h"

namespace tracy
{

/* It is told of none of the program's queues, so it has one of its own, for the markers that read the device's clock.
 */
class OpenCLCtx
{
public:
    OpenCLCtx(cl_context context, cl_device_id device)
        : queue_(new_queue(context, device)), cl_(ztk_cl_create(queue_, nullptr, detail::gpu_zones))
    {
        if (queue_)
            clFinish(queue_);
    }

    OpenCLCtx(const OpenCLCtx &) = delete;
    OpenCLCtx &operator=(const OpenCLCtx &) = delete;

    ~OpenCLCtx()
    {
        ztk_cl_destroy(cl_);
        if (queue_)
            clReleaseCommandQueue(queue_);
    }

    void Name(const char *name, size_t size) { ztk_gpu_rename(cl_ ? cl_->gpu : nullptr, name, size); }

    void Collect()
    {
        ztk_cl_collect(cl_);
        if (cl_ && cl_->marker)
            clFlush(queue_);
    }

private:
    friend class OpenCLCtxScope;

/* The call that took its place is not in a driver for 1.2. */
#if defined(__GNUC__)
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#elif defined(_MSC_VER)
#pragma warning(push)
#pragma warning(disable : 4996)
#endif
    static cl_command_queue new_queue(cl_context context, cl_device_id device)
    {
        return clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, nullptr);
    }
#if defined(__GNUC__)
#pragma GCC diagnostic pop
#elif defined(_MSC_VER)
#pragma warning(pop)
#endif

    cl_command_queue queue_;
    ztk_cl *cl_;
};

inline OpenCLCtx *CreateCLContext(cl_context context, cl_device_id device)
{
    return new OpenCLCtx(context, device);
}

inline void DestroyCLContext(OpenCLCtx *context)
{
    delete context;
}

class OpenCLCtxScope
{
public:
    OpenCLCtxScope(OpenCLCtx *context, const detail::gpu_place &at)
        : zone_(at.site && context ? ztk_i_cl_begin(context->cl_, at.site, at.name, at.name_size) : ztk_i_cl_no_zone())
    {
    }

    OpenCLCtxScope(OpenCLCtx *context, const SourceLocationData *location, bool active)
        : OpenCLCtxScope(context, detail::gpu_place(location, active))
    {
    }

    OpenCLCtxScope(OpenCLCtx *context, const SourceLocationData *location, int32_t, bool active)
        : OpenCLCtxScope(context, location, active)
    {
    }

    OpenCLCtxScope(OpenCLCtx *context, uint32_t line, const char *file, size_t file_size, const char *function,
                   size_t function_size, const char *name, size_t name_size, bool active)
        : OpenCLCtxScope(context,
                         detail::gpu_place(line, file, file_size, function, function_size, name, name_size, active))
    {
    }

    OpenCLCtxScope(OpenCLCtx *context, uint32_t line, const char *file, size_t file_size, const char *function,
                   size_t function_size, const char *name, size_t name_size, int32_t, bool active)
        : OpenCLCtxScope(context, line, file, file_size, function, function_size, name, name_size, active)
    {
    }

    OpenCLCtxScope(const OpenCLCtxScope &) = delete;
    OpenCLCtxScope &operator=(const OpenCLCtxScope &) = delete;
    ~OpenCLCtxScope() { ztk_i_cl_end(&zone_); }

    void SetEvent(cl_event event) { ztk_i_cl_attach(&zone_, event); }

private:
    ztk_i_cl_zone zone_;
};

} // namespace tracy

using TracyCLCtx = tracy::OpenCLCtx *;

#define ZTK_I_TRACY_CL_ZONE(id, context, variable, name, color, active) \
    ZTK_I_TRACY_SITE(id, name, color); \
    ::tracy::OpenCLCtxScope variable(context, ::tracy::detail::gpu_place(id, active))

#else

namespace tracy
{
class OpenCLCtxScope
{
};
} // namespace tracy

using TracyCLCtx = void *;

#endif

/* All but the last three end in a semicolon of their own, as in Tracy. */
#define TracyCLContext(context, device) ZTK_I_TRACY_ELSE(nullptr, ::tracy::CreateCLContext(context, device);)
#define TracyCLDestroy(context) ZTK_I_TRACY(::tracy::DestroyCLContext(context);)
#define TracyCLContextName(context, name, size) ZTK_I_TRACY((context)->Name(name, size);)

#define TracyCLNamedZoneC(context, variable, name, color, active) \
    ZTK_I_TRACY(ZTK_I_TRACY_CL_ZONE(ZTK_I_UNIQUE, context, variable, name, color, active);)
#define TracyCLNamedZone(context, variable, name, active) TracyCLNamedZoneC(context, variable, name, 0, active)
#define TracyCLZoneC(context, name, color) \
    ZTK_I_TRACY( \
        SuppressVarShadowWarning(ZTK_I_TRACY_CL_ZONE(ZTK_I_UNIQUE, context, ___tracy_cl_zone, name, color, true)))
#define TracyCLZone(context, name) TracyCLZoneC(context, name, 0)
#define TracyCLZoneTransient(context, variable, name, active) \
    ZTK_I_TRACY(::tracy::OpenCLCtxScope variable(context, ZTK_I_TRACY_HERE(name), static_cast<bool>(active));)

/* A GPU zone has no call stack. */
#define TracyCLNamedZoneCS(context, variable, name, color, depth, active) \
    TracyCLNamedZoneC(context, variable, name, color, active)
#define TracyCLNamedZoneS(context, variable, name, depth, active) TracyCLNamedZone(context, variable, name, active)
#define TracyCLZoneCS(context, name, color, depth) TracyCLZoneC(context, name, color)
#define TracyCLZoneS(context, name, depth) TracyCLZone(context, name)
#define TracyCLZoneTransientS(context, variable, name, depth, active) \
    TracyCLZoneTransient(context, variable, name, active)

#define TracyCLNamedZoneSetEvent(variable, event) ZTK_I_TRACY((variable).SetEvent(event))
#define TracyCLZoneSetEvent(event) TracyCLNamedZoneSetEvent(___tracy_cl_zone, event)
#define TracyCLCollect(context) ZTK_I_TRACY((context)->Collect())

/* NOLINTEND */

#endif
