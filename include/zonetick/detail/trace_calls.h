/* What the functions that a generated header has in line are made of. Not for programs to use. */
#ifndef ZTK_DETAIL_TRACE_CALLS_H
#define ZTK_DETAIL_TRACE_CALLS_H

#include "trace_types.h"

/* NOLINTBEGIN */

/* ztk_i_whole takes a value of any enumeration or set of flags, with no warning about its sign. */
#ifdef __cplusplus

struct ztk_i_whole {
    template <class Value>
    ztk_i_whole(const Value &ztk_given) : bits(static_cast<uint64_t>(ztk_given))
    {
    }
    uint64_t bits;
};

template <class Type>
const Type *ztk_i_where(const Type &ztk_given) noexcept
{
    /* The type may have an operator & of its own, or be incomplete. */
    return __builtin_addressof(ztk_given);
}

#define ZTK_I_EXTERN extern "C"
#define ZTK_I_BITS(whole) (whole).bits
#define ZTK_I_GIVEN(...) __VA_ARGS__ const &
#define ZTK_I_WHERE(given) ztk_i_where(given)

#else

#include <stdbool.h>

#ifdef __SIZEOF_INT128__
__extension__ typedef __int128 ztk_i_whole;
#else
typedef int64_t ztk_i_whole;
#endif

#define ZTK_I_EXTERN extern
#define ZTK_I_BITS(whole) ((uint64_t)(whole))
#define ZTK_I_GIVEN(...) __VA_ARGS__
#define ZTK_I_WHERE(given) (&(given))

#endif

/* NOLINTEND */

#endif
