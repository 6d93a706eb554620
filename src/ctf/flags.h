/* CTF 1.8 has enumerations but no flags, so combinations get labels of their own: all those of the first eight. */
#ifndef ZTK_CTF_FLAGS_H
#define ZTK_CTF_FLAGS_H

#include <zonetick/detail/trace_spell.h>

#include <stdbool.h>

/* LTTng takes no longer label. */
enum { COMBINED_FLAGS = 8, FLAG_NAME_BYTES = 256 };

/* The next value that has no label yet. `at` starts as 0. */
static inline bool next_flag_combination(const ztk_field *field, uint32_t *at, uint64_t *bits,
                                         char name[FLAG_NAME_BYTES])
{
    uint64_t singles[COMBINED_FLAGS];
    uint64_t all = 0;
    uint32_t count = 0;
    for (uint32_t i = 0; i < field->label_count && count < COMBINED_FLAGS; i++) {
        uint64_t mask = field->labels[i].first;
        if (mask != 0 && (mask & (mask - 1)) == 0 && !(all & mask))
            all |= singles[count++] = mask;
    }
    while (*at < 1U << count) {
        *bits = 0;
        for (uint32_t i = 0; i < count; i++)
            *bits |= *at >> i & 1 ? singles[i] : 0;
        ++*at;
        ztk_i_buffer spelt = {name, 0, FLAG_NAME_BYTES};
        ztk_i_put_flags(&spelt, field, *bits);
        if (spelt.size < FLAG_NAME_BYTES && !ztk_i_label_of(field, *bits)) {
            name[spelt.size] = '\0';
            return true;
        }
    }
    return false;
}

#endif
