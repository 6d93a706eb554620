/* The newest version of Tracy whose API these headers have. */
#ifndef ZTK_TRACY_VERSION_HPP
#define ZTK_TRACY_VERSION_HPP

/* NOLINTBEGIN */
namespace tracy
{
namespace Version
{
constexpr int Major = 0, Minor = 14, Patch = 0;
} // namespace Version
} // namespace tracy
/* NOLINTEND */

#endif
