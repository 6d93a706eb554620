/* tracy_force_inline and tracy_no_inline. */
#ifndef ZTK_TRACY_FORCEINLINE_HPP
#define ZTK_TRACY_FORCEINLINE_HPP

#include "TracyApi.h" /* IWYU pragma: export */

#endif
