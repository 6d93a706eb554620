/* To be included before one of zonetick's optional headers: has that define its functions whatever ZONETICK_ENABLE is.
 */
#ifndef ZTK_TRACY_ADAPTER_HPP
#define ZTK_TRACY_ADAPTER_HPP

#include "../tracy/Tracy.hpp"

/* NOLINTBEGIN */

#if defined(ZTK_I_WORKS)
#if !ZTK_I_WORKS
#error "Include Tracy's headers before those of <zonetick/...>, or define ZONETICK_ENABLE too"
#endif
#endif
#define ZTK_I_ADAPTER

namespace tracy
{
namespace detail
{

/* Where a GPU zone is, in each of the ways in which a constructor may be told. The site is null if it is not recorded.
 */
struct gpu_place {
    gpu_place(ztk_site &own, bool active) : site(active && ztk_i_tracy_on() ? &own : nullptr) {}

    gpu_place(const SourceLocationData *location, bool active)
        : site(active && ztk_i_tracy_on() ? ztk_tracy_site_of(place(location)) : nullptr)
    {
    }

    gpu_place(uint32_t line, const char *file, size_t file_size, const char *function, size_t function_size,
              const char *given_name, size_t given_size, bool active)
        : site(active && ztk_i_tracy_on() ? ztk_tracy_site_at(line, file, file_size, function, function_size, 0)
                                          : nullptr),
          name(given_size ? given_name : nullptr), name_size(given_size)
    {
    }

    ztk_site *site;
    const char *name = nullptr;
    size_t name_size = 0;
};

/* As many as Tracy has queries for. */
enum : uint32_t { gpu_zones = 32768 };

} // namespace detail
} // namespace tracy

#define ZTK_I_TRACY_HERE(name) \
    TracyLine, TracyFile, strlen(TracyFile), TracyFunction, strlen(TracyFunction), name, strlen(name)

/* NOLINTEND */

#endif
