/* Frames, plots, messages and fibers. */
#include "bindings/tracy.h"

#include <stdio.h>
#include <zonetick-tracy/detail/enumerations.h>

void ___tracy_emit_frame_mark(const char *name)
{
    if (ztk_i_tracy_on())
        ztk_frame(site_named(name, "frame"));
}

void ___tracy_emit_frame_mark_start(const char *name)
{
    if (ztk_i_tracy_on())
        ztk_frame_begin(site_named(name, "frame"));
}

void ___tracy_emit_frame_mark_end(const char *name)
{
    if (ztk_i_tracy_on())
        ztk_frame_end(site_named(name, "frame"));
}

void ___tracy_emit_frame_image(const void *image, uint16_t width, uint16_t height, uint8_t offset, int32_t flip)
{
    (void)image, (void)width, (void)height, (void)offset, (void)flip;
}

void ___tracy_emit_plot(const char *name, double value)
{
    if (!ztk_i_tracy_on())
        return;
    ztk_site *plain = site_named(name, "(null)");
    ztk_site *styled = atomic_load_explicit(AS_ATOMIC(ztk_site *, *ztk_tracy_stand_in(plain)), memory_order_acquire);
    ztk_plot(styled ? styled : plain, value);
}

void ___tracy_emit_plot_float(const char *name, float value)
{
    ___tracy_emit_plot(name, (double)value);
}

void ___tracy_emit_plot_int(const char *name, int64_t value)
{
    ___tracy_emit_plot(name, (double)value);
}

/* It is kept also while nothing is being recorded, for a recording that comes later. */
void ___tracy_emit_plot_config(const char *name, int32_t format, int32_t step, int32_t fill, uint32_t color)
{
    (void)fill;
    uint32_t style = format == TracyPlotFormatMemory       ? ZTK_UNIT_BYTES
                     : format == TracyPlotFormatPercentage ? ZTK_UNIT_PERCENT
                                                           : ZTK_UNIT_NUMBER;
    style = ZTK_I_STYLE(style | (step ? ZTK_PLOT_STEPS : 0), ZTK_NO_COLOR) | ZTK_I_TRACY_COLOR(color);
    ztk_site *plain = site_named(name, "(null)");
    if (*plain->name)
        atomic_store_explicit(AS_ATOMIC(ztk_site *, *ztk_tracy_stand_in(plain)),
                              ztk_tracy_site_named(plain->name, strlen(plain->name), style), memory_order_release);
}

static ztk_site *site_of_message(int8_t severity, uint32_t color)
{
    static const uint32_t severities[] = {
        [TracyMessageSeverityTrace] = ZTK_SEVERITY_TRACE, [TracyMessageSeverityDebug] = ZTK_SEVERITY_DEBUG,
        [TracyMessageSeverityInfo] = ZTK_SEVERITY_INFO,   [TracyMessageSeverityWarning] = ZTK_SEVERITY_WARNING,
        [TracyMessageSeverityError] = ZTK_SEVERITY_ERROR, [TracyMessageSeverityFatal] = ZTK_SEVERITY_FATAL};
    static ztk_site plain = {.name = ""};
    uint32_t ours = (uint8_t)severity <= TracyMessageSeverityFatal ? severities[severity] : ZTK_SEVERITY_INFO;
    uint32_t style = ZTK_I_STYLE(ours, ZTK_NO_COLOR) | ZTK_I_TRACY_COLOR(color);
    return style ? ztk_tracy_site_named("", 0, style) : &plain;
}

ALWAYS_INLINE void log_text(int8_t severity, uint32_t color, int32_t depth, const char *text, size_t size)
{
    if (ztk_i_tracy_on())
        ztk_message(with_stack(site_of_message(severity, color), depth), text, size);
}

ALWAYS_INLINE void log_string(int8_t severity, uint32_t color, int32_t depth, const char *text)
{
    if (ztk_i_tracy_on())
        log_text(severity, color, depth, text, text ? strlen(text) : 1);
}

void ___tracy_emit_logString(int8_t severity, int32_t color, int32_t depth, size_t size, const char *text)
{
    log_text(severity, (uint32_t)color, depth, text, size);
}

void ___tracy_emit_logStringL(int8_t severity, int32_t color, int32_t depth, const char *text)
{
    log_string(severity, (uint32_t)color, depth, text);
}

void ___tracy_emit_message(const char *text, size_t size, int32_t depth)
{
    log_text(TracyMessageSeverityInfo, 0, depth, text, size);
}

void ___tracy_emit_messageL(const char *text, int32_t depth)
{
    log_string(TracyMessageSeverityInfo, 0, depth, text);
}

void ___tracy_emit_messageC(const char *text, size_t size, uint32_t color, int32_t depth)
{
    log_text(TracyMessageSeverityInfo, color, depth, text, size);
}

void ___tracy_emit_messageLC(const char *text, uint32_t color, int32_t depth)
{
    log_string(TracyMessageSeverityInfo, color, depth, text);
}

void ___tracy_emit_message_appinfo(const char *text, size_t size)
{
    ztk_app_info(text, size);
}

void ztk_tracy_program_name(const char *name)
{
    char line[256];
    if (name && snprintf(line, sizeof line, "Program: %s", name) > 0)
        ztk_app_info(line, strlen(line));
}

/* As in Tracy, the name's address tells one fiber from another. */
void ___tracy_fiber_enter(const char *name)
{
    if (!atomic_load_explicit(AS_ATOMIC(uint32_t, ztk_tracy_stopped), memory_order_relaxed))
        ztk_fiber_enter(site_named(name, "(null)"), (uintptr_t)name);
}

void ___tracy_fiber_leave(void)
{
    ztk_fiber_leave();
}
