/* A zone that lasts as long as an object, in Tracy's API. */
#ifndef ZTK_TRACY_SCOPED_HPP
#define ZTK_TRACY_SCOPED_HPP

#include "TracyProfiler.hpp"

/* NOLINTBEGIN */
namespace tracy
{

class ScopedZone
{
public:
    /* The macros have a site of their own, and so skip the look-up that the other constructors make. Null is no zone.
     */
    tracy_force_inline explicit ScopedZone(ztk_site *site)
    {
        if (site)
            zone_ = ztk_zone_begin(site, &zone_);
    }

    tracy_force_inline ScopedZone(const SourceLocationData *location, int32_t depth = -1, bool active = true)
    {
        if (active && ztk_i_tracy_on())
            zone_ = ztk_zone_begin(detail::stacked(ztk_tracy_site_of(detail::place(location)), depth), &zone_);
    }

    tracy_force_inline ScopedZone(const SourceLocationData *location, bool active) : ScopedZone(location, 0, active) {}

    tracy_force_inline ScopedZone(uint32_t line, const char *file, size_t file_size, const char *function,
                                  size_t function_size, const char *name, size_t name_size, uint32_t color,
                                  int32_t depth = -1, bool active = true)
    {
        if (!active || !ztk_i_tracy_on())
            return;
        ztk_site *site =
            detail::stacked(ztk_tracy_site_at(line, file, file_size, function, function_size, color), depth);
        zone_ = name_size ? ztk_zone_begin_dynamic(site, &zone_, name, name_size) : ztk_zone_begin(site, &zone_);
    }

    tracy_force_inline ScopedZone(uint32_t line, const char *file, size_t file_size, const char *function,
                                  size_t function_size, const char *name, size_t name_size, int32_t depth,
                                  bool active = true)
        : ScopedZone(line, file, file_size, function, function_size, name, name_size, 0U, depth, active)
    {
    }

    tracy_force_inline ScopedZone(uint32_t line, const char *file, size_t file_size, const char *function,
                                  size_t function_size, const char *name, size_t name_size, uint32_t color, bool active)
        : ScopedZone(line, file, file_size, function, function_size, name, name_size, color, 0, active)
    {
    }

    tracy_force_inline ScopedZone(uint32_t line, const char *file, size_t file_size, const char *function,
                                  size_t function_size, const char *name, size_t name_size, bool active = true)
        : ScopedZone(line, file, file_size, function, function_size, name, name_size, 0U, 0, active)
    {
    }

    ScopedZone(const ScopedZone &) = delete;
    ScopedZone &operator=(const ScopedZone &) = delete;

    tracy_force_inline ~ScopedZone()
    {
        if (ZTK_I_LIKELY(zone_ != 0))
            ztk_zone_end(zone_);
    }

    bool IsActive() const { return zone_ != 0; }
    void Text(const char *text, size_t size) { ___tracy_emit_zone_text(context(), text, size); }
    void Name(const char *text, size_t size) { ___tracy_emit_zone_name(context(), text, size); }
    void Color(uint32_t color) { ___tracy_emit_zone_color(context(), color); }
    void Value(uint64_t value) { ___tracy_emit_zone_value(context(), value); }

    ZTK_I_PRINTF(2, 3) void TextFmt(const char *format, ...)
    {
        va_list arguments;
        va_start(arguments, format);
        ztk_tracy_zone_format(context(), 0, format, arguments);
        va_end(arguments);
    }

    ZTK_I_PRINTF(2, 3) void NameFmt(const char *format, ...)
    {
        va_list arguments;
        va_start(arguments, format);
        ztk_tracy_zone_format(context(), 1, format, arguments);
        va_end(arguments);
    }

private:
    TracyCZoneCtx context() const { return ztk_i_tracy_context(zone_); }

    ztk_zone zone_ = 0;
};

} // namespace tracy
/* NOLINTEND */

#endif
