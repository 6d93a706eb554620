/* GPU zones for OpenGL 3.3 or ARB_timer_query, and for OpenGL ES with EXT_disjoint_timer_query.
 *
 * It includes no header of OpenGL's and links to none of its functions, so it goes with any loader. Each ztk_gl belongs
 * to one OpenGL context, which must be current for every call. A null one does nothing, and is all that there is with
 * the switch off. */
#ifndef ZTK_OPENGL_H
#define ZTK_OPENGL_H

#include "gpu.h" /* IWYU pragma: export */

/* NOLINTBEGIN: this header is both C and C++. */

/* A zone of the commands that are issued from here to the end of the scope. These are declarations. */
#define ZTK_GL_ZONE(gl, name) ZTK_I_GPU_SCOPE(ZTK_I_UNIQUE, ztk_i_gl, (gl), ZTK_I_NAME(name), 0, ZTK_I_NULL, 0)
#define ZTK_GL_ZONE_COLOR(gl, name, rgb) \
    ZTK_I_GPU_SCOPE(ZTK_I_UNIQUE, ztk_i_gl, (gl), ZTK_I_NAME(name), ZTK_I_COLOR(rgb), ZTK_I_NULL, 0)
#define ZTK_GL_ZONE_DYNAMIC(gl, text, size) ZTK_I_GPU_SCOPE(ZTK_I_UNIQUE, ztk_i_gl, (gl), ZTK_I_NULL, 0, text, size)

/* Declares `handle` and begins a zone, for compilers without scope clean-up. */
#define ZTK_GL_BEGIN(handle, gl, name) ZTK_I_GPU_HANDLE(ZTK_I_UNIQUE, ztk_i_gl, handle, (gl), ZTK_I_NAME(name), 0)
#define ZTK_GL_END(handle) ZTK_I_GPU_CLOSE(ztk_i_gl, handle)

/* The type of eglGetProcAddress and glfwGetProcAddress. ZTK_GL_LOADER fits those that differ only in their pointers'
 * types, such as SDL_GL_GetProcAddress and glXGetProcAddress. */
typedef void (*ztk_gl_function)(void);
typedef ztk_gl_function (*ztk_gl_loader)(const char *name);
#define ZTK_GL_LOADER(function) ZTK_I_AS_FUNCTION(ztk_gl_loader, function)

typedef struct ztk_gl ztk_gl;

typedef struct ztk_i_gl_zone {
    ztk_gl *gl; /* NULL for no zone */
    uint32_t query;
} ztk_i_gl_zone;

#if ZTK_I_WORKS

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if defined(_WIN32)
#define ZTK_I_GL_API __stdcall
#else
#define ZTK_I_GL_API
#endif

enum {
    ZTK_I_GL_RENDERER = 0x1F01,
    ZTK_I_GL_VERSION = 0x1F02,
    ZTK_I_GL_EXTENSIONS = 0x1F03,
    ZTK_I_GL_NUM_EXTENSIONS = 0x821D,
    ZTK_I_GL_QUERY_COUNTER_BITS = 0x8864,
    ZTK_I_GL_QUERY_RESULT = 0x8866,
    ZTK_I_GL_QUERY_RESULT_AVAILABLE = 0x8867,
    ZTK_I_GL_TIMESTAMP = 0x8E28,
    ZTK_I_GL_GPU_DISJOINT = 0x8FBB,
    ZTK_I_GL_QUERY_BUFFER = 0x9192,
    ZTK_I_GL_QUERY_BUFFER_BINDING = 0x9193
};

typedef const char *(ZTK_I_GL_API *ztk_i_gl_get_string)(unsigned name);
typedef const char *(ZTK_I_GL_API *ztk_i_gl_get_string_at)(unsigned name, unsigned index);
typedef void(ZTK_I_GL_API *ztk_i_gl_get_int)(unsigned name, int *value);
typedef void(ZTK_I_GL_API *ztk_i_gl_get_int64)(unsigned name, int64_t *value);
typedef void(ZTK_I_GL_API *ztk_i_gl_get_of_target)(unsigned target, unsigned name, int *value);
typedef void(ZTK_I_GL_API *ztk_i_gl_get_of_query)(unsigned query, unsigned name, unsigned *value);
typedef void(ZTK_I_GL_API *ztk_i_gl_get64_of_query)(unsigned query, unsigned name, uint64_t *value);
typedef void(ZTK_I_GL_API *ztk_i_gl_make)(int count, unsigned *queries);
typedef void(ZTK_I_GL_API *ztk_i_gl_delete)(int count, const unsigned *queries);
typedef void(ZTK_I_GL_API *ztk_i_gl_pair)(unsigned first, unsigned second);
typedef void(ZTK_I_GL_API *ztk_i_gl_bare)(void);

struct ztk_gl {
    ztk_gpu *gpu;
    uint32_t zones;
    int embedded;
    unsigned *queries; /* OpenGL's name for each, or 0 until it is first needed; the last is for calibration */
    uint64_t asked_ns; /* when that was issued, or 0 */
    uint32_t *ready;   /* room for the zones of one collection */
    ztk_i_gl_get_int get_int;
    ztk_i_gl_get_int64 get_int64; /* NULL before OpenGL ES 3 */
    ztk_i_gl_get_of_query get_of_query;
    ztk_i_gl_get64_of_query get64_of_query;
    ztk_i_gl_make make_queries;
    ztk_i_gl_delete delete_queries;
    ztk_i_gl_pair query_counter;
    ztk_i_gl_pair bind_buffer; /* NULL unless results can be sent to a buffer */
    ztk_i_gl_bare flush;       /* NULL unless the driver needs it */
};

ZTK_I_FUNCTION int ztk_i_gl_has(const ztk_gl *gl, ztk_gl_loader load, long version, const char *extension)
{
    /* A core profile refuses to give the whole list at once. */
    if (version >= 30) {
        ztk_i_gl_get_string_at at = ZTK_I_AS_FUNCTION(ztk_i_gl_get_string_at, load("glGetStringi"));
        int count = 0;
        gl->get_int(ZTK_I_GL_NUM_EXTENSIONS, &count);
        while (at && count-- > 0) {
            const char *each = at(ZTK_I_GL_EXTENSIONS, ZTK_I_CAST(unsigned, count));
            if (each && strcmp(each, extension) == 0)
                return 1;
        }
        return 0;
    }
    const char *list = ZTK_I_AS_FUNCTION(ztk_i_gl_get_string, load("glGetString"))(ZTK_I_GL_EXTENSIONS);
    while (list && (list = strstr(list, extension)) != ZTK_I_NULL) {
        list += strlen(extension);
        if (*list == ' ' || *list == '\0')
            return 1;
    }
    return 0;
}

ZTK_I_FUNCTION ztk_gl_function ztk_i_gl_load(ztk_gl_loader load, const char *name, int of_extension)
{
    char whole[40];
    snprintf(whole, sizeof whole, "%s%s", name, of_extension ? "EXT" : "");
    return load(whole);
}

/* Returns the bits of the counter, or 0 if there is none. A loader may give functions that the context lacks, so the
 * version and the extensions decide. */
ZTK_I_FUNCTION int ztk_i_gl_find_timer(ztk_gl *gl, ztk_gl_loader load, const char *version_text)
{
    char *rest;
    long version = 10 * strtol(version_text + strcspn(version_text, "0123456789"), &rest, 10);
    version += *rest == '.' ? strtol(rest + 1, &rest, 10) : 0;
    int es = gl->embedded = strncmp(version_text, "OpenGL ES", 9) == 0;
    if (es ? !ztk_i_gl_has(gl, load, version, "GL_EXT_disjoint_timer_query")
           : version < 33 && !ztk_i_gl_has(gl, load, version, "GL_ARB_timer_query"))
        return 0;
    ztk_i_gl_get_of_target get = ZTK_I_AS_FUNCTION(ztk_i_gl_get_of_target, ztk_i_gl_load(load, "glGetQueryiv", es));
    if (!es || version >= 30)
        gl->get_int64 = ZTK_I_AS_FUNCTION(ztk_i_gl_get_int64, load("glGetInteger64v"));
    gl->get_of_query = ZTK_I_AS_FUNCTION(ztk_i_gl_get_of_query, ztk_i_gl_load(load, "glGetQueryObjectuiv", es));
    gl->get64_of_query = ZTK_I_AS_FUNCTION(ztk_i_gl_get64_of_query, ztk_i_gl_load(load, "glGetQueryObjectui64v", es));
    gl->make_queries = ZTK_I_AS_FUNCTION(ztk_i_gl_make, ztk_i_gl_load(load, "glGenQueries", es));
    gl->delete_queries = ZTK_I_AS_FUNCTION(ztk_i_gl_delete, ztk_i_gl_load(load, "glDeleteQueries", es));
    gl->query_counter = ZTK_I_AS_FUNCTION(ztk_i_gl_pair, ztk_i_gl_load(load, "glQueryCounter", es));
    if (!es && (version >= 44 || ztk_i_gl_has(gl, load, version, "GL_ARB_query_buffer_object")))
        gl->bind_buffer = ZTK_I_AS_FUNCTION(ztk_i_gl_pair, load("glBindBuffer"));
    int bits = 0;
    if (get && gl->get_of_query && gl->get64_of_query && gl->make_queries && gl->delete_queries && gl->query_counter)
        get(ZTK_I_GL_TIMESTAMP, ZTK_I_GL_QUERY_COUNTER_BITS, &bits);
    return bits < 8 ? 0 : bits < 64 ? bits : 64;
}

ZTK_I_FUNCTION void ztk_i_gl_stamp(const ztk_gl *gl, uint32_t query)
{
    gl->query_counter(gl->queries[query], ZTK_I_GL_TIMESTAMP);
    if (gl->flush)
        gl->flush();
}

ZTK_I_FUNCTION int ztk_i_gl_is_available(const ztk_gl *gl, uint32_t query)
{
    unsigned available = 0;
    gl->get_of_query(gl->queries[query], ZTK_I_GL_QUERY_RESULT_AVAILABLE, &available);
    return available != 0;
}

/* A query ran between its issue and its reading. Unless it is waited for, that only bounds the drift to a frame or so.
 */
ZTK_I_FUNCTION void ztk_i_gl_calibrate_by_query(ztk_gl *gl, int wait)
{
    uint32_t last = 2 * gl->zones;
    if (gl->queries[last] == 0)
        gl->make_queries(1, &gl->queries[last]);
    if (gl->asked_ns == 0) {
        gl->asked_ns = ztk_gpu_now();
        ztk_i_gl_stamp(gl, last);
    }
    if (wait || ztk_i_gl_is_available(gl, last)) {
        uint64_t ticks = 0;
        gl->get64_of_query(gl->queries[last], ZTK_I_GL_QUERY_RESULT, &ticks);
        ztk_gpu_calibrate(gl->gpu, ticks, gl->asked_ns, ztk_gpu_now());
        gl->asked_ns = 0;
    }
}

/* The driver reads its counter without waiting for the work before. The first reading may be slow, so there are two. */
ZTK_I_FUNCTION void ztk_i_gl_calibrate(ztk_gl *gl, int may_wait)
{
    if (!gl->get_int64) {
        ztk_i_gl_calibrate_by_query(gl, may_wait);
        return;
    }
    int64_t ticks[2] = {0, 0};
    uint64_t times_ns[3] = {ztk_gpu_now(), 0, 0};
    for (int i = 0; i < 2; i++) {
        gl->get_int64(ZTK_I_GL_TIMESTAMP, &ticks[i]);
        times_ns[i + 1] = ztk_gpu_now();
    }
    int best = times_ns[2] - times_ns[1] <= times_ns[1] - times_ns[0];
    ztk_gpu_calibrate(gl->gpu, ZTK_I_CAST(uint64_t, ticks[best]), times_ns[best], times_ns[best + 1]);
}

/* Asking clears it. */
ZTK_I_FUNCTION int ztk_i_gl_was_disjoint(const ztk_gl *gl)
{
    int disjoint = 0;
    if (gl->embedded)
        gl->get_int(ZTK_I_GL_GPU_DISJOINT, &disjoint);
    return disjoint;
}

ZTK_I_FUNCTION void ztk_i_gl_free(ztk_gl *gl)
{
    ztk_gpu_destroy(gl->gpu);
    free(gl->queries);
    free(gl->ready);
    free(gl);
}

/* `name` may be NULL, for the driver's. `zones` is how many can wait to be collected, or 0 for ZTK_GPU_DEFAULT_ZONES. A
 * driver without timer queries is noted in the trace. NULL if `zones` is too many, or memory has run out. */
ZTK_I_FUNCTION ztk_gl *ztk_gl_create(ztk_gl_loader load, const char *name, uint32_t zones)
{
    ztk_gl *gl = zones <= ZTK_GPU_MOST_ZONES ? ZTK_I_CAST(ztk_gl *, calloc(1, sizeof *gl)) : ZTK_I_NULL;
    if (!gl)
        return ZTK_I_NULL;
    ztk_i_gl_get_string get = load ? ZTK_I_AS_FUNCTION(ztk_i_gl_get_string, load("glGetString")) : ZTK_I_NULL;
    gl->get_int = load ? ZTK_I_AS_FUNCTION(ztk_i_gl_get_int, load("glGetIntegerv")) : ZTK_I_NULL;
    const char *version = get && gl->get_int ? get(ZTK_I_GL_VERSION) : ZTK_I_NULL;
    const char *renderer = version ? get(ZTK_I_GL_RENDERER) : ZTK_I_NULL;
    ztk_gpu_options options = ZTK_GPU_OPTIONS_INIT;
    options.name = name ? name : renderer ? renderer : "OpenGL";
    options.counter_bits = version ? ZTK_I_CAST(uint32_t, ztk_i_gl_find_timer(gl, load, version)) : 0;
    options.zones = gl->zones = options.counter_bits == 0 ? 0 : zones ? zones : ZTK_GPU_DEFAULT_ZONES;
    if (!version) {
        options.note = "No OpenGL context was current, or the loader gave no functions, so there are no GPU zones.";
    } else if (gl->zones == 0) {
        options.note = "The OpenGL driver has no timer queries, so there are no GPU zones.";
    } else if (renderer && strstr(renderer, "llvmpipe")) {
        gl->flush = ZTK_I_AS_FUNCTION(ztk_i_gl_bare, load("glFlush"));
        options.note = "llvmpipe times commands truly only if each query is flushed, which slows drawing.";
    }
    gl->queries = ZTK_I_CAST(unsigned *, calloc(2 * gl->zones + 1, sizeof *gl->queries));
    gl->ready = ZTK_I_CAST(uint32_t *, calloc(gl->zones + 1, sizeof *gl->ready));
    gl->gpu = gl->queries && gl->ready ? ztk_gpu_create(&options) : ZTK_I_NULL;
    if (!gl->gpu) {
        ztk_i_gl_free(gl);
        return ZTK_I_NULL;
    }
    if (gl->zones > 0) {
        ztk_i_gl_was_disjoint(gl);
        ztk_i_gl_calibrate(gl, 1);
    }
    return gl;
}

ZTK_I_FUNCTION void ztk_i_gl_collect(ztk_gl *gl, int wait)
{
    int buffer = 0;
    uint32_t count = 0;
    uint32_t zone = ztk_gpu_next(gl->gpu, ZTK_GPU_NONE);
    /* While one is bound, the addresses given for results would be taken as offsets into it. */
    if ((zone != ZTK_GPU_NONE || !gl->get_int64) && gl->bind_buffer)
        gl->get_int(ZTK_I_GL_QUERY_BUFFER_BINDING, &buffer);
    if (buffer != 0)
        gl->bind_buffer(ZTK_I_GL_QUERY_BUFFER, 0);
    for (; zone != ZTK_GPU_NONE; zone = ztk_gpu_next(gl->gpu, zone)) {
        uint64_t unused;
        if (wait)
            gl->get64_of_query(gl->queries[zone + 1], ZTK_I_GL_QUERY_RESULT, &unused);
        if (wait || (ztk_i_gl_is_available(gl, zone + 1) && ztk_i_gl_is_available(gl, zone)))
            gl->ready[count++] = zone;
    }
    /* Only now, so that it covers all the time in which those ran. */
    int disjoint = ztk_i_gl_was_disjoint(gl);
    if (disjoint)
        ztk_gpu_disjoint(gl->gpu);
    if (disjoint || gl->asked_ns != 0 || ztk_gpu_wants_calibration(gl->gpu))
        ztk_i_gl_calibrate(gl, 0);
    for (uint32_t i = 0; i < 2 * count; i++) {
        uint64_t ticks = 0;
        gl->get64_of_query(gl->queries[gl->ready[i / 2] + i % 2], ZTK_I_GL_QUERY_RESULT, &ticks);
        ztk_gpu_resolve(gl->gpu, gl->ready[i / 2] + i % 2, ticks);
    }
    if (buffer != 0)
        gl->bind_buffer(ZTK_I_GL_QUERY_BUFFER, ZTK_I_CAST(unsigned, buffer));
}

/* Records the zones that the GPU has finished, and never waits for it. Call it once a frame. */
ZTK_I_FUNCTION void ztk_gl_collect(ztk_gl *gl)
{
    if (gl && gl->zones > 0)
        ztk_i_gl_collect(gl, 0);
}

/* Waits for the zones that have ended, and records them. */
ZTK_I_FUNCTION void ztk_gl_destroy(ztk_gl *gl)
{
    if (!gl)
        return;
    if (gl->zones > 0) {
        ztk_i_gl_collect(gl, 1);
        gl->delete_queries(ZTK_I_CAST(int, 2 * gl->zones + 1), gl->queries);
    }
    ztk_i_gl_free(gl);
}

ZTK_I_INLINE ztk_i_gl_zone ztk_i_gl_no_zone(void)
{
    ztk_i_gl_zone none = {ZTK_I_NULL, ZTK_GPU_NONE};
    return none;
}

ZTK_I_FUNCTION ztk_i_gl_zone ztk_i_gl_begin(ztk_gl *gl, ztk_site *site, const char *name, size_t size)
{
    ztk_i_gl_zone zone = {gl, gl ? ztk_gpu_begin(gl->gpu, site, name, size) : ZTK_GPU_NONE};
    if (zone.query == ZTK_GPU_NONE)
        return ztk_i_gl_no_zone();
    if (gl->queries[zone.query] == 0)
        gl->make_queries(2, &gl->queries[zone.query]);
    ztk_i_gl_stamp(gl, zone.query);
    return zone;
}

ZTK_I_FUNCTION void ztk_i_gl_end(ztk_i_gl_zone *zone)
{
    if (!zone->gl)
        return;
    ztk_i_gl_stamp(zone->gl, zone->query + 1);
    ztk_gpu_end(zone->gl->gpu, zone->query);
    zone->gl = ZTK_I_NULL;
}

#else

ZTK_I_INLINE ztk_gl *ztk_gl_create(ztk_gl_loader load, const char *name, uint32_t zones)
{
    (void)load, (void)name, (void)zones;
    return ZTK_I_NULL;
}

ZTK_I_INLINE void ztk_gl_collect(ztk_gl *gl)
{
    (void)gl;
}

ZTK_I_INLINE void ztk_gl_destroy(ztk_gl *gl)
{
    (void)gl;
}

/* Only its type is used. */
ztk_i_gl_zone ztk_i_gl_begin(ztk_gl *gl, ztk_site *site, const char *name, size_t size);

#endif

/* NOLINTEND */

#endif
