/* GPU zones as a program written for Tracy marks them, on a real OpenGL driver; with FOR_ES, on OpenGL ES. */
#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#ifdef FOR_ES
#include <GLES3/gl3.h>
#undef GL_GLEXT_PROTOTYPES
#include <GLES2/gl2ext.h>
#else
#include <GL/glcorearb.h>
#endif

/* As a loader declares them. */
#ifdef FOR_ES
#define LOADED(type, name) reinterpret_cast<type>(eglGetProcAddress(name))
#define glGenQueriesEXT LOADED(PFNGLGENQUERIESEXTPROC, "glGenQueriesEXT")
#define glGetQueryivEXT LOADED(PFNGLGETQUERYIVEXTPROC, "glGetQueryivEXT")
#define glGetQueryObjectivEXT LOADED(PFNGLGETQUERYOBJECTIVEXTPROC, "glGetQueryObjectivEXT")
#define glGetQueryObjectui64vEXT LOADED(PFNGLGETQUERYOBJECTUI64VEXTPROC, "glGetQueryObjectui64vEXT")
#define glQueryCounterEXT LOADED(PFNGLQUERYCOUNTEREXTPROC, "glQueryCounterEXT")
constexpr EGLint API = EGL_OPENGL_ES_API, RENDERABLE = EGL_OPENGL_ES2_BIT;
#else
constexpr EGLint API = EGL_OPENGL_API, RENDERABLE = EGL_OPENGL_BIT;
#endif

#include <string>
#include <tracy/TracyOpenGL.hpp>

static bool open_context()
{
    const EGLint wanted[] = {EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE, RENDERABLE, EGL_NONE};
    const EGLint size[] = {EGL_WIDTH, 256, EGL_HEIGHT, 256, EGL_NONE};
    const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_NONE};
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, nullptr, nullptr);
    EGLConfig config = nullptr;
    EGLint count = 0;
    if (!eglInitialize(display, nullptr, nullptr) || !eglBindAPI(API) ||
        !eglChooseConfig(display, wanted, &config, 1, &count))
        return false;
    EGLSurface surface = eglCreatePbufferSurface(display, config, size);
    return eglMakeCurrent(display, surface, surface, eglCreateContext(display, config, nullptr, version));
}

static void draw(int frame)
{
    ZoneScoped;
    TracyGpuZoneC("frame", tracy::Color::Red);
    {
        TracyGpuZoneS("clear", 4);
        glClear(GL_COLOR_BUFFER_BIT);
    }
    TracyGpuNamedZone(inactive, "inactive", false);
    std::string name = "pass " + std::to_string(frame % 2);
    TracyGpuZoneTransient(pass, name.c_str(), true);
    glClear(GL_COLOR_BUFFER_BIT);
}

int main()
{
    if (!open_context())
        return 1;
    draw(0);
    TracyGpuContext;
    TracyGpuContextName("main queue", 10);
    for (int frame = 0; frame < 4; frame++) {
        draw(frame);
        glFinish();
        TracyGpuCollect;
    }
    return glGetError() != GL_NO_ERROR;
}
