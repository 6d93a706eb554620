/* The macros with the switch off. Arguments stand in a branch that the compiler drops even when not optimising: so
 * they are type-checked and count as used, but are never evaluated. Macros that do different things expand
 * differently, or clang-tidy 14 would take an if and its else for clones. */
#ifndef ZTK_DETAIL_OFF_H
#define ZTK_DETAIL_OFF_H

/* NOLINTBEGIN */

#define ZTK_I_NEVER(call) (0 ? (call) : (void)ZTK_I_AGREED)

#define ZTK_I_ZONE(id, name, color) ZTK_I_UNUSED typedef char id[sizeof(name) + sizeof(color) + ZTK_I_AGREED]
#define ZTK_I_ZONE_DYNAMIC(id, color, ...) ZTK_I_EMIT(ZTK_I_NULL, color, ztk_zone_text, __VA_ARGS__)
#define ZTK_I_BEGIN(id, handle, name, color) enum { handle = sizeof(name) + sizeof(color) + ZTK_I_AGREED }
#define ZTK_I_END(handle) ((void)(handle))
#define ZTK_I_EMIT(name, style, function, ...) \
    ZTK_I_NEVER(((void)(name), (void)(style), function(ZTK_I_NULL, __VA_ARGS__)))
#define ZTK_I_ALWAYS(name, function, ...) ZTK_I_EMIT(name, 0, function, __VA_ARGS__)
#define ZTK_I_VALUE(name, number) ZTK_I_NEVER(((void)(name), (void)((number) + 0)))
#define ZTK_I_MARK(name, style, function) ((void)(sizeof(name) + sizeof(#function) + ZTK_I_AGREED))
#define ZTK_I_CALL(function, ...) ZTK_I_NEVER(function(__VA_ARGS__))
#define ZTK_I_CALL_BARE(function) ((void)ZTK_I_AGREED)

/* NOLINTEND */

#endif
