#include "canvas.h"

#include <zonetick.h>

#define GL_GLEXT_PROTOTYPES
#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GL/glcorearb.h>
#include <stdio.h>

static const char vertex_shader[] = "#version 330 core\n"
                                    "uniform vec3 disc;\n"
                                    "out vec2 within;\n"
                                    "void main() {\n"
                                    "    within = vec2(gl_VertexID % 2, gl_VertexID / 2) * 2.0 - 1.0;\n"
                                    "    gl_Position = vec4(disc.xy + within * disc.z, 0.0, 1.0);\n"
                                    "}\n";

static const char fragment_shader[] = "#version 330 core\n"
                                      "uniform vec3 color;\n"
                                      "in vec2 within;\n"
                                      "out vec4 light;\n"
                                      "void main() {\n"
                                      "    light = vec4(color * pow(max(1.0 - length(within), 0.0), 2.0), 1.0);\n"
                                      "}\n";

static EGLDisplay display;
static GLint disc_uniform, color_uniform;
static GLsync last_frame;

static bool open_context(void)
{
    static const EGLint wanted[] = {
        EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE, EGL_OPENGL_BIT, EGL_RED_SIZE, 8, EGL_NONE};
    static const EGLint size[] = {EGL_WIDTH, CANVAS_SIDE, EGL_HEIGHT, CANVAS_SIDE, EGL_NONE};
    static const EGLint version[] = {EGL_CONTEXT_MAJOR_VERSION, 3, EGL_CONTEXT_MINOR_VERSION, 3, EGL_NONE};
    EGLConfig config;
    EGLint count;
    display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY, NULL);
    if (!eglInitialize(display, NULL, NULL) || !eglBindAPI(EGL_OPENGL_API) ||
        !eglChooseConfig(display, wanted, &config, 1, &count) || count == 0)
        return false;
    EGLSurface surface = eglCreatePbufferSurface(display, config, size);
    EGLContext context = eglCreateContext(display, config, EGL_NO_CONTEXT, version);
    return context != EGL_NO_CONTEXT && eglMakeCurrent(display, surface, surface, context);
}

static void add_shader(GLuint program, GLenum kind, const char *source)
{
    GLuint shader = glCreateShader(kind);
    glShaderSource(shader, 1, &source, NULL);
    glCompileShader(shader);
    glAttachShader(program, shader);
}

bool canvas_open(void)
{
    ZTK_FUNCTION();
    if (!open_context())
        return false;
    GLuint program = glCreateProgram();
    add_shader(program, GL_VERTEX_SHADER, vertex_shader);
    add_shader(program, GL_FRAGMENT_SHADER, fragment_shader);
    glLinkProgram(program);
    glUseProgram(program);
    disc_uniform = glGetUniformLocation(program, "disc");
    color_uniform = glGetUniformLocation(program, "color");
    GLuint no_vertices;
    glGenVertexArrays(1, &no_vertices);
    glBindVertexArray(no_vertices);
    glEnable(GL_BLEND);
    glBlendFunc(GL_ONE, GL_ONE);
    return glGetError() == GL_NO_ERROR;
}

void canvas_close(void)
{
    eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
    eglTerminate(display);
}

void canvas_clear(const float color[3])
{
    glClearColor(color[0], color[1], color[2], 1);
    glClear(GL_COLOR_BUFFER_BIT);
}

void canvas_disc(const float place_and_radius[3], const float color[3])
{
    glUniform3fv(disc_uniform, 1, place_and_radius);
    glUniform3fv(color_uniform, 1, color);
    glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);
}

void canvas_present(void)
{
    ZTK_FUNCTION();
    GLsync this_frame = glFenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
    if (last_frame)
        glClientWaitSync(last_frame, GL_SYNC_FLUSH_COMMANDS_BIT, UINT64_MAX);
    glDeleteSync(last_frame);
    last_frame = this_frame;
}

bool canvas_save(const char *path)
{
    ZTK_FUNCTION();
    static unsigned char rows[CANVAS_SIDE][3 * CANVAS_SIDE];
    FILE *file = fopen(path, "wb");
    if (!file)
        return false;
    glReadPixels(0, 0, CANVAS_SIDE, CANVAS_SIDE, GL_RGB, GL_UNSIGNED_BYTE, rows);
    bool written = fprintf(file, "P6\n%d %d\n255\n", CANVAS_SIDE, CANVAS_SIDE) > 0;
    for (int row = CANVAS_SIDE; row-- > 0;)
        written &= fwrite(rows[row], sizeof *rows, 1, file) == 1;
    return fclose(file) == 0 && written;
}
