/* The phase meter: one total bracket, split into declared phases, added up in the program. <zonetick.h> includes this.
 *
 * It needs no recorder, and only reads the clock around the statements that are there. It runs while a recording does,
 * when its brackets are zones too, or once it is enabled. Otherwise each bracket costs one compare. Any number of
 * threads may use one meter, but a bracket ends on the thread that began it. */
#ifndef ZTK_METER_H
#define ZTK_METER_H

#include "detail/core.h" /* IWYU pragma: export */
#include "detail/merged.h"

/* NOLINTBEGIN */

/* Declares a meter and its phases, at file scope. All are identifiers. All files that declare one name share the meter,
 * so this may stand in a header. */
#define ZTK_METER(name, ...) ZTK_I_METER(ztk_i_meter_##name, ztk_i_phases_##name, #name, __VA_ARGS__)

/* A call, and a phase of the calling thread's open call, from here to the end of the scope. Both are declarations. */
#define ZTK_METER_CALL(name) ZTK_I_BRACKET(ZTK_I_UNIQUE, ztk_i_meter_##name, #name, ZTK_I_WHOLE(name))
#define ZTK_METER_PHASE(name, phase) \
    ZTK_I_BRACKET(ZTK_I_UNIQUE, ztk_i_meter_##name, ZTK_I_PHASE_NAME(phase), ZTK_I_PHASE(ztk_i_phases_##name, phase))

/* The same for C compilers without scope clean-up. They declare `handle`; end it while it is still in scope. */
#define ZTK_METER_CALL_BEGIN(handle, name) \
    ZTK_I_BRACKET_BEGIN(ZTK_I_UNIQUE, handle, ztk_i_meter_##name, #name, ZTK_I_WHOLE(name))
#define ZTK_METER_PHASE_BEGIN(handle, name, phase) \
    ZTK_I_BRACKET_BEGIN(ZTK_I_UNIQUE, handle, ztk_i_meter_##name, ZTK_I_PHASE_NAME(phase), \
                        ZTK_I_PHASE(ztk_i_phases_##name, phase))
#define ZTK_METER_END(handle) ZTK_I_BRACKET_END(handle)

/* Has all meters run without a recording too, or not. */
#define ZTK_METERS_ENABLE(on) ZTK_I_CALL(ztk_meters_enable, on)

/* Writes the report to a FILE *. */
#define ZTK_METER_REPORT(name, stream) \
    ((void)sizeof(fflush(stream)), ZTK_I_CALL(ztk_meter_report, ZTK_I_METER_OF(ztk_i_meter_##name), stream))

/* Calls from this duration up are slow; the default is 10 ms. Longer intervals than the bound are dropped as
 * impossible; the default is an hour, and 0 is none. Neither changes what has been counted. */
#define ZTK_METER_SET_SLOW(name, ns) ZTK_I_CALL(ztk_meter_set_slow, ZTK_I_METER_OF(ztk_i_meter_##name), ns)
#define ZTK_METER_SET_BOUND(name, ns) ZTK_I_CALL(ztk_meter_set_bound, ZTK_I_METER_OF(ztk_i_meter_##name), ns)

/* Forgets what all threads have counted. */
#define ZTK_METER_RESET(name) ZTK_I_CALL(ztk_meter_reset, ZTK_I_METER_OF(ztk_i_meter_##name))

/* Each stores a figure in the double that `value` points to, and is 1. If there is no such figure, as with the time of
 * what never ran or with the switch off, it is 0 and stores nothing. */
#define ZTK_METER_GET(name, figure, value) ZTK_I_METER_GET(ztk_i_meter_##name, ZTK_I_WHOLE(name), figure, value)
#define ZTK_METER_GET_PHASE(name, phase, figure, value) \
    ZTK_I_METER_GET(ztk_i_meter_##name, ZTK_I_PHASE(ztk_i_phases_##name, phase), figure, value)

typedef enum ztk_figure {
    /* Of the meter or of a phase. */
    ZTK_FIGURE_CALLS = 0,
    ZTK_FIGURE_TOTAL_NS = 1,
    ZTK_FIGURE_MEAN_NS = 2,
    ZTK_FIGURE_MAX_NS = 3,
    ZTK_FIGURE_SHARE = 4,            /* of the total, from 0 to 1: the phase's, or all that is accounted for */
    ZTK_FIGURE_BELOW_RESOLUTION = 5, /* samples no longer than one step of the timer */
    ZTK_FIGURE_SLOW_CALLS = 6,       /* of a phase: those of which it took more than half */
    ZTK_FIGURE_DEFECTS = 7, /* brackets that nested, overlapped, lay outside a call, never ended or are undeclared */
    ZTK_FIGURE_DROPPED = 8, /* intervals that were negative, or above the bound */

    /* Of the meter alone. */
    ZTK_FIGURE_ACCOUNTED_NS = 32,
    ZTK_FIGURE_UNEXPLAINED_NS = 33,
    ZTK_FIGURE_SLOW_TOTAL_NS = 34,
    ZTK_FIGURE_SLOW_UNEXPLAINED = 35, /* slow calls of which no phase took more than half */
    ZTK_FIGURE_CONTROL_NS = 36,       /* runs the control */
    ZTK_FIGURE_RESOLUTION_NS = 37
} ztk_figure;

/* ---- How they expand ---- */

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ztk_meter {
    const char *name;
    const char *phases; /* their names, with commas between */
    void *state;        /* the library's, from first use */
} ztk_meter;

typedef struct ztk_bracket {
    uint64_t opaque[8];
} ztk_bracket;

ZTK_API extern uint32_t ztk_meters_enabled;

/* Phases count from 1, and 0 is the call. Returns `bracket`, which must stay where it is until it is ended; or NULL. */
ZTK_I_EVENT ztk_bracket *ztk_meter_begin(ztk_meter *meter, size_t phase, ztk_site *site,
                                         ztk_bracket *bracket) ZTK_I_NOEXCEPT;
ZTK_I_EVENT void ztk_meter_end(ztk_bracket *bracket) ZTK_I_NOEXCEPT;
ZTK_API void ztk_meters_enable(int on) ZTK_I_NOEXCEPT;
ZTK_API void ztk_meter_set_slow(ztk_meter *meter, uint64_t ns) ZTK_I_NOEXCEPT;
ZTK_API void ztk_meter_set_bound(ztk_meter *meter, uint64_t ns) ZTK_I_NOEXCEPT;
ZTK_API void ztk_meter_reset(ztk_meter *meter) ZTK_I_NOEXCEPT;
ZTK_API void ztk_meter_report(ztk_meter *meter, void *stream) ZTK_I_NOEXCEPT;
ZTK_API int ztk_meter_get(ztk_meter *meter, size_t phase, ztk_figure figure, double *value) ZTK_I_NOEXCEPT;

#ifdef __cplusplus
}
#endif

/* A struct with a char for each phase numbers them, and has the compiler check their names. */
#define ZTK_I_PHASE(phases, phase) (offsetof(struct phases, phase) + 1)
#define ZTK_I_PHASE_NAME(phase) #phase /* after macros are expanded, as in the declaration */
#define ZTK_I_WHOLE(name) (0 * sizeof(struct ztk_i_phases_##name))

#if ZTK_ENABLED

#define ZTK_I_METER(meter, phases, name, ...) \
    ZTK_I_MERGED(ztk_meter, meter, {name, #__VA_ARGS__, ZTK_I_NULL}) \
    ZTK_I_FINDER(ztk_meter, meter) \
    struct phases { \
        char __VA_ARGS__; \
    }
#define ZTK_I_METER_OF(meter) ZTK_I_FOUND(meter)
#define ZTK_I_METER_GET(meter, phase, figure, value) ztk_meter_get(ZTK_I_FOUND(meter), phase, figure, value)

ZTK_I_PART ztk_bracket *ztk_i_meter_begin(ztk_meter *meter, size_t phase, ztk_site *site,
                                          ztk_bracket *bracket) ZTK_I_NOEXCEPT
{
    if (ZTK_I_LIKELY((ZTK_I_PEEK(uint32_t, ztk_active) | ZTK_I_PEEK(uint32_t, ztk_meters_enabled)) == 0))
        return ZTK_I_NULL;
    return ztk_meter_begin(meter, phase, site, bracket);
}

ZTK_I_PART void ztk_i_meter_end(ztk_bracket **bracket) ZTK_I_NOEXCEPT
{
    if (*bracket != ZTK_I_NULL)
        ztk_meter_end(*bracket);
    *bracket = ZTK_I_NULL;
}

#define ZTK_I_BRACKET_AS(id, variable, meter, name, phase) \
    ZTK_I_SITE(id, name, 0); \
    ztk_bracket ZTK_I_JOIN(id, _bracket); \
    variable = ztk_i_meter_begin(ZTK_I_FOUND(meter), phase, ZTK_I_SITE_OF(id), &ZTK_I_JOIN(id, _bracket))
#define ZTK_I_BRACKET_BEGIN(id, handle, meter, name, phase) \
    ZTK_I_BRACKET_AS(id, ztk_bracket *handle ZTK_I_UNUSED, meter, name, phase)
#define ZTK_I_BRACKET_END(handle) ztk_i_meter_end(&(handle))

#ifdef __cplusplus

namespace ztk
{
namespace detail
{
class bracket_scope
{
public:
    bracket_scope() noexcept = default;
    bracket_scope(const bracket_scope &) = delete;
    bracket_scope(bracket_scope &&) = delete;
    bracket_scope &operator=(const bracket_scope &) = delete;
    bracket_scope &operator=(bracket_scope &&) = delete;
    ~bracket_scope()
    {
        if (open != nullptr)
            ztk_meter_end(open);
    }
    ztk_bracket *open = nullptr;
};
} // namespace detail
} // namespace ztk

#define ZTK_I_BRACKET(id, meter, name, phase) \
    ZTK_I_BRACKET_AS(id, ::ztk::detail::bracket_scope id; id.open, meter, name, phase)
#elif !defined(__GNUC__) && !defined(__clang__)
#define ZTK_I_BRACKET(id, meter, name, phase) char id = this_c_compiler_cannot_end_a_call_or_a_phase_with_its_scope
#else
#define ZTK_I_BRACKET(id, meter, name, phase) \
    ZTK_I_BRACKET_AS(id, ztk_bracket *id __attribute__((cleanup(ztk_i_meter_end), unused)), meter, name, phase)
#endif

#else

#define ZTK_I_METER(meter, phases, name, ...) \
    enum { meter }; \
    struct phases { \
        char __VA_ARGS__; \
    }
#define ZTK_I_METER_OF(meter) ((void)meter, ZTK_I_NULL)
#define ZTK_I_METER_GET(meter, phase, figure, value) \
    ztk_i_meter_off((ZTK_I_NEVER((void)ztk_meter_get(ZTK_I_NULL, phase, figure, value)), 0))
#define ZTK_I_BRACKET(id, meter, name, phase) ZTK_I_UNUSED typedef char id[(phase) + ZTK_I_AGREED]
#define ZTK_I_BRACKET_BEGIN(id, handle, meter, name, phase) enum { handle = (phase) + ZTK_I_AGREED }
#define ZTK_I_BRACKET_END(handle) ((void)(handle))

/* Through a function, so that a compiler neither calls what follows unreachable nor the result unused. */
ZTK_I_PART int ztk_i_meter_off(int zero) ZTK_I_NOEXCEPT
{
    return zero;
}

#endif

/* NOLINTEND */

#endif
