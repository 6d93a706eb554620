/* Scenes on a real OpenGL driver. The first argument of each is "gl" or "es". */
#include "../programs/subject.h"

#include <zonetick/opengl.h>

#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/glcorearb.h>

enum { SIDE = 512, GPU_DISJOINT = 0x8FBB };

static void attach_shader(GLuint program, GLenum kind, bool embedded, const char *body)
{
    const char *parts[] = {embedded ? "#version 100\nprecision highp float;\n" : "#version 120\n", body};
    GLuint shader = glCreateShader(kind);
    glShaderSource(shader, 2, parts, NULL);
    glCompileShader(shader);
    glAttachShader(program, shader);
}

static void draw(int times)
{
    for (int i = 0; i < times; i++)
        glDrawArrays(GL_TRIANGLES, 0, 3);
}

/* A context with a triangle that covers it, and is costly to shade. */
static void open_context(const char *api)
{
    static const float corners[] = {-1, -1, 3, -1, -1, 3};
    bool embedded = strcmp(api, "es") == 0;
    EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY, NULL);
    EXPECT(eglInitialize(display, NULL, NULL) && eglBindAPI(embedded ? EGL_OPENGL_ES_API : EGL_OPENGL_API));
    EGLConfig config;
    EGLint count;
    EXPECT(eglChooseConfig(display,
                           (EGLint[]){EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE,
                                      embedded ? EGL_OPENGL_ES2_BIT : EGL_OPENGL_BIT, EGL_RED_SIZE, 8, EGL_NONE},
                           &config, 1, &count) &&
           count == 1);
    EGLSurface surface =
        eglCreatePbufferSurface(display, config, (EGLint[]){EGL_WIDTH, SIDE, EGL_HEIGHT, SIDE, EGL_NONE});
    EGLContext context =
        eglCreateContext(display, config, EGL_NO_CONTEXT, (EGLint[]){EGL_CONTEXT_MAJOR_VERSION, 2, EGL_NONE});
    EXPECT(eglMakeCurrent(display, surface, surface, context));
    GLuint program = glCreateProgram();
    attach_shader(program, GL_VERTEX_SHADER, embedded, "attribute vec4 corner; void main() { gl_Position = corner; }");
    attach_shader(program, GL_FRAGMENT_SHADER, embedded,
                  "void main() { float x = gl_FragCoord.x * gl_FragCoord.y;"
                  "for (int i = 0; i < 30; i++) x = sin(x) + 1.0; gl_FragColor = vec4(x); }");
    glBindAttribLocation(program, 0, "corner");
    glLinkProgram(program);
    glUseProgram(program);
    glVertexAttribPointer(0, 2, GL_FLOAT, GL_FALSE, 0, corners);
    glEnableVertexAttribArray(0);
    /* Or the driver would leave out a draw that the next one covers. */
    glEnable(GL_BLEND);
    glBlendFunc(GL_SRC_ALPHA, GL_SRC_COLOR);
    draw(1);
    glFinish();
    EXPECT(glGetError() == GL_NO_ERROR);
}

static void frame(ztk_gl *gl)
{
    ZTK_ZONE("issue");
    ZTK_GL_ZONE_COLOR(gl, "frame", ZTK_COLOR_RED);
    {
        ZTK_GL_ZONE(gl, "first");
        draw(1);
    }
    ZTK_GL_BEGIN(second, gl, "second");
    ZTK_GL_END(second);
    ZTK_GL_ZONE_DYNAMIC(gl, "third one", 5);
    draw(1);
}

static void close_zones(ztk_gl *gl)
{
    ztk_gl_destroy(gl);
    EXPECT(glGetError() == GL_NO_ERROR);
}

SCENE(frames)
{
    open_context(arguments[0]);
    ztk_gl *gl = ztk_gl_create(eglGetProcAddress, "queue", (uint32_t)number(arguments[1]));
    for (int i = 0; i < 5; i++) {
        frame(gl);
        if (!arguments[1])
            ztk_gl_collect(gl);
    }
    close_zones(gl);
    return 0;
}

SCENE(timed)
{
    open_context(arguments[0]);
    ztk_gl *gl = ztk_gl_create(eglGetProcAddress, NULL, 0);
    for (int i = 0; i < 6; i++) {
        ZTK_BEGIN(wall, "wall");
        ZTK_GL_BEGIN(work, gl, "work");
        draw(5);
        ZTK_GL_END(work);
        glFinish();
        ZTK_END(wall);
        ztk_gl_collect(gl);
    }
    close_zones(gl);
    return 0;
}

static void *draw_in_own_context(void *api)
{
    open_context(api);
    ztk_gl *gl = ztk_gl_create(eglGetProcAddress, api, 0);
    for (int i = 0; i < 3; i++) {
        frame(gl);
        ztk_gl_collect(gl);
    }
    close_zones(gl);
    return NULL;
}

SCENE(two_contexts)
{
    pthread_t threads[] = {start_thread(draw_in_own_context, "gl"), start_thread(draw_in_own_context, "es")};
    return pthread_join(threads[0], NULL) || pthread_join(threads[1], NULL);
}

SCENE(query_buffer)
{
    GLuint buffer;
    GLint bound;
    open_context("gl");
    glGenBuffers(1, &buffer);
    glBindBuffer(GL_QUERY_BUFFER, buffer);
    ztk_gl *gl = ztk_gl_create(eglGetProcAddress, "queue", 0);
    frame(gl);
    close_zones(gl);
    glGetIntegerv(GL_QUERY_BUFFER_BINDING, &bound);
    return (GLuint)bound != buffer;
}

SCENE(no_context)
{
    ZTK_ZONE("issue");
    ztk_gl *gl = ztk_gl_create(eglGetProcAddress, NULL, 0);
    ZTK_GL_BEGIN(zone, gl, "none");
    ZTK_GL_END(zone);
    ztk_gl_collect(gl);
    ztk_gl_destroy(gl);
    return 0;
}

/* ---- The driver's own functions, watched. A software driver never has a disjoint event, so one is put in. ---- */

static bool disjoint, may_wait;
static int not_available;

static void get_integer(GLenum name, GLint *value)
{
    glGetIntegerv(name, value);
    if (name == GPU_DISJOINT) {
        *value |= disjoint;
        disjoint = false;
    }
}

static void get_result(GLuint query, GLenum name, GLuint64 *value)
{
    GLuint available;
    glGetQueryObjectuiv(query, GL_QUERY_RESULT_AVAILABLE, &available);
    EXPECT(available || may_wait);
    ((PFNGLGETQUERYOBJECTUI64VPROC)eglGetProcAddress("glGetQueryObjectui64vEXT"))(query, name, value);
}

static void get_availability(GLuint query, GLenum name, GLuint *value)
{
    EXPECT(name == GL_QUERY_RESULT_AVAILABLE);
    glGetQueryObjectuiv(query, name, value);
    not_available += !*value;
}

static ztk_gl_function watching_loader(const char *name)
{
    EXPECT(!strstr(name, "Finish") && !strstr(name, "Wait"));
    if (strcmp(name, "glGetIntegerv") == 0)
        return (ztk_gl_function)get_integer;
    if (strstr(name, "glGetQueryObjectui64v"))
        return (ztk_gl_function)get_result;
    return strstr(name, "glGetQueryObjectuiv") ? (ztk_gl_function)get_availability : eglGetProcAddress(name);
}

SCENE(disjoint)
{
    open_context("es");
    ztk_gl *gl = ztk_gl_create(watching_loader, "queue", 0);
    for (int i = 0; i < 3; i++) {
        frame(gl);
        glFinish();
        disjoint = i == 1;
        ztk_gl_collect(gl);
    }
    close_zones(gl);
    return 0;
}

/* Goes on until a collection has returned while the GPU was still busy. */
SCENE(never_waits)
{
    open_context(arguments[0]);
    ztk_gl *gl = ztk_gl_create(watching_loader, "queue", 0);
    for (int i = 0; not_available == 0; i++) {
        EXPECT(i < 100);
        ZTK_GL_BEGIN(work, gl, "work");
        draw(5);
        ZTK_GL_END(work);
        ztk_gl_collect(gl);
    }
    may_wait = true;
    close_zones(gl);
    return 0;
}
