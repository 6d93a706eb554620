/* Tracy's GPU zones for OpenGL, over <zonetick/opengl.h>. Include it after whatever declares OpenGL's functions. */
#ifndef ZTK_TRACY_OPENGL_HPP
#define ZTK_TRACY_OPENGL_HPP

#include "Tracy.hpp"

/* NOLINTBEGIN */

#if defined(TRACY_ENABLE) && !defined(TRACY_OPENGL_DISABLE) && !defined(__APPLE__)

#include "../detail/adapter.hpp"

#include "../../zonetick/opengl.h"

namespace tracy
{
namespace detail
{

#if !defined(GL_TIMESTAMP) && defined(GL_TIMESTAMP_EXT)
#define ZTK_I_TRACY_GL_TIMER(function) function##EXT
#else
#define ZTK_I_TRACY_GL_TIMER(function) function
#endif

inline void ZTK_I_GL_API gl_keep_queries(int, const unsigned *) {}

/* A program written for Tracy names no loader, so this one gives the functions as the program has declared them. It
 * asks for no more of them than Tracy does. */
static inline ztk_gl_function gl_function(const char *name)
{
    const struct {
        const char *name;
        ztk_gl_function function;
    } functions[] = {
        {"glDeleteQueries", ZTK_I_AS_FUNCTION(ztk_gl_function, gl_keep_queries)},
        {"glFlush", ZTK_I_AS_FUNCTION(ztk_gl_function, glFlush)},
        {"glGenQueries", ZTK_I_AS_FUNCTION(ztk_gl_function, ZTK_I_TRACY_GL_TIMER(glGenQueries))},
#if defined(GL_MAX_SERVER_WAIT_TIMEOUT) || defined(GL_TIMESTAMP)
        {"glGetInteger64v", ZTK_I_AS_FUNCTION(ztk_gl_function, glGetInteger64v)},
#else
        {"glGetInteger64v", ZTK_I_AS_FUNCTION(ztk_gl_function, glGetInteger64vEXT)},
#endif
        {"glGetIntegerv", ZTK_I_AS_FUNCTION(ztk_gl_function, glGetIntegerv)},
        {"glGetQueryObjectui64v", ZTK_I_AS_FUNCTION(ztk_gl_function, ZTK_I_TRACY_GL_TIMER(glGetQueryObjectui64v))},
        {"glGetQueryObjectuiv", ZTK_I_AS_FUNCTION(ztk_gl_function, ZTK_I_TRACY_GL_TIMER(glGetQueryObjectiv))},
        {"glGetQueryiv", ZTK_I_AS_FUNCTION(ztk_gl_function, ZTK_I_TRACY_GL_TIMER(glGetQueryiv))},
        {"glGetString", ZTK_I_AS_FUNCTION(ztk_gl_function, glGetString)},
#ifdef GL_NUM_EXTENSIONS
        {"glGetStringi", ZTK_I_AS_FUNCTION(ztk_gl_function, glGetStringi)},
#endif
        {"glQueryCounter", ZTK_I_AS_FUNCTION(ztk_gl_function, ZTK_I_TRACY_GL_TIMER(glQueryCounter))},
    };
    for (const auto &each : functions) {
        const size_t size = strlen(each.name);
        if (strncmp(name, each.name, size) == 0 && (name[size] == '\0' || strcmp(name + size, "EXT") == 0))
            return each.function;
    }
    return nullptr;
}

} // namespace detail

/* It lasts as long as the program, since Tracy's API has no call for when the OpenGL context is about to go. */
class GpuCtx
{
public:
    GpuCtx() : gl_(ztk_gl_create(detail::gl_function, nullptr, detail::gpu_zones)) {}
    GpuCtx(const GpuCtx &) = delete;
    GpuCtx &operator=(const GpuCtx &) = delete;

    void Name(const char *name, size_t size) { ztk_gpu_rename(gl_ ? gl_->gpu : nullptr, name, size); }
    void Collect() { ztk_gl_collect(gl_); }

private:
    friend class GpuCtxScope;
    ztk_gl *gl_;
};

struct GpuCtxWrapper {
    GpuCtx *ptr;
};

/* The calling thread's. Its pointer is null before TracyGpuContext, and zones then record nothing. */
inline GpuCtxWrapper &GetGpuCtx()
{
    return *static_cast<GpuCtxWrapper *>(ztk_tracy_thread_pointer());
}

class GpuCtxScope
{
public:
    explicit GpuCtxScope(const detail::gpu_place &at)
        : zone_(at.site && GetGpuCtx().ptr ? ztk_i_gl_begin(GetGpuCtx().ptr->gl_, at.site, at.name, at.name_size)
                                           : ztk_i_gl_no_zone())
    {
    }

    GpuCtxScope(const SourceLocationData *location, bool active) : GpuCtxScope(detail::gpu_place(location, active)) {}
    GpuCtxScope(const SourceLocationData *location, int32_t, bool active) : GpuCtxScope(location, active) {}

    GpuCtxScope(uint32_t line, const char *file, size_t file_size, const char *function, size_t function_size,
                const char *name, size_t name_size, bool active)
        : GpuCtxScope(detail::gpu_place(line, file, file_size, function, function_size, name, name_size, active))
    {
    }

    GpuCtxScope(uint32_t line, const char *file, size_t file_size, const char *function, size_t function_size,
                const char *name, size_t name_size, int32_t, bool active)
        : GpuCtxScope(line, file, file_size, function, function_size, name, name_size, active)
    {
    }

    GpuCtxScope(const GpuCtxScope &) = delete;
    GpuCtxScope &operator=(const GpuCtxScope &) = delete;
    ~GpuCtxScope() { ztk_i_gl_end(&zone_); }

private:
    ztk_i_gl_zone zone_;
};

} // namespace tracy

#define ZTK_I_TRACY_GL(...) __VA_ARGS__
#define ZTK_I_TRACY_GL_CALL(call) (::tracy::GetGpuCtx().ptr ? ::tracy::GetGpuCtx().ptr->call : void());
#define ZTK_I_TRACY_GL_ZONE(id, variable, name, color, active) \
    ZTK_I_TRACY_SITE(id, name, color); \
    ::tracy::GpuCtxScope variable((::tracy::detail::gpu_place(id, active)))

#else

namespace tracy
{

struct SourceLocationData;

class GpuCtxScope
{
public:
    GpuCtxScope(const SourceLocationData *, bool) {}
    GpuCtxScope(const SourceLocationData *, int32_t, bool) {}
};

} // namespace tracy

#define ZTK_I_TRACY_GL(...)

#endif

/* These three end in a semicolon of their own, as in Tracy. */
#define TracyGpuContext ZTK_I_TRACY_GL(::tracy::GetGpuCtx().ptr = new ::tracy::GpuCtx;)
#define TracyGpuContextName(name, size) ZTK_I_TRACY_GL(ZTK_I_TRACY_GL_CALL(Name(name, size)))
#define TracyGpuCollect ZTK_I_TRACY_GL(ZTK_I_TRACY_GL_CALL(Collect()))

#define TracyGpuNamedZoneC(variable, name, color, active) \
    ZTK_I_TRACY_GL(ZTK_I_TRACY_GL_ZONE(ZTK_I_UNIQUE, variable, name, color, active);)
#define TracyGpuNamedZone(variable, name, active) TracyGpuNamedZoneC(variable, name, 0, active)
#define TracyGpuZoneC(name, color) \
    ZTK_I_TRACY_GL(SuppressVarShadowWarning(ZTK_I_TRACY_GL_ZONE(ZTK_I_UNIQUE, ___tracy_gpu_zone, name, color, true)))
#define TracyGpuZone(name) TracyGpuZoneC(name, 0)
#define TracyGpuZoneTransient(variable, name, active) \
    ZTK_I_TRACY_GL(::tracy::GpuCtxScope variable(ZTK_I_TRACY_HERE(name), static_cast<bool>(active));)

/* A GPU zone has no call stack. */
#define TracyGpuNamedZoneCS(variable, name, color, depth, active) TracyGpuNamedZoneC(variable, name, color, active)
#define TracyGpuNamedZoneS(variable, name, depth, active) TracyGpuNamedZone(variable, name, active)
#define TracyGpuZoneCS(name, color, depth) TracyGpuZoneC(name, color)
#define TracyGpuZoneS(name, depth) TracyGpuZone(name)
#define TracyGpuZoneTransientS(variable, name, depth, active) TracyGpuZoneTransient(variable, name, active)

/* NOLINTEND */

#endif
