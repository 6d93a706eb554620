/* Functions, inlined calls and lines, from DWARF. */
#ifndef ZTK_SYMBOLS_DEBUG_INFO_H
#define ZTK_SYMBOLS_DEBUG_INFO_H

#include "base/vec.h"
#include "symbols/elf_file.h"
#include "trace/symbol_store.h"

typedef struct debug_info debug_info;

/* Each may be NULL. They last as long as the debug_info. */
typedef struct {
    const char *name, *linkage_name;
    const char *scoped_name;   /* for one without the second */
    uint64_t copy_address;     /* if that one is inlined here: where it also stands alone, or 0 */
    const char *folder, *file; /* the first is what the second is relative to, if it is */
    uint32_t line;
    bool lacks_split_unit; /* so the functions that were inlined here are not known */
} debug_frame;

/* NULL if the file has none. It reads all that it needs of the file and its package, which must outlive it. */
debug_info *debug_info_open(elf_file *f, elf_file *package);

/* Innermost first. Returns how many: 0 if no unit covers the address, and one without names if no function does. */
uint32_t debug_info_frames(debug_info *d, uint64_t address, debug_frame frames[INLINE_LIMIT]);

typedef VEC(debug_frame) debug_frame_list;

/* Adds, with only their names, the functions that were inlined into the one at that address, but for those that an
 * earlier call has given. None if the compiler gave inlined functions hooks of their own. False if it cannot tell. */
bool debug_info_inlined(debug_info *d, uint64_t address, debug_frame_list *out);
void debug_info_close(debug_info *d);

#endif
