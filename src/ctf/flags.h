/* CTF 1.8 has enumerations but no flags, so combinations get labels of their own: all those of the first eight, and
 * the pairs of the first 32. */
#ifndef ZTK_CTF_FLAGS_H
#define ZTK_CTF_FLAGS_H

#include <zonetick/detail/trace_spell.h>

#include <stdbool.h>

enum { COMBINED_FLAGS = 8, PAIRED_FLAGS = 32 };

/* LTTng takes no longer label. */
enum { FLAG_NAME_BYTES = 256 };

/* Which flags the combination with that number has, as a bit for each; false if the number is not used. */
static inline bool flags_of_combination(uint32_t number, uint32_t *which)
{
    uint32_t pair = number - (1U << COMBINED_FLAGS);
    uint32_t high = pair / PAIRED_FLAGS;
    uint32_t low = pair % PAIRED_FLAGS;
    *which = number >> COMBINED_FLAGS ? 1U << high | 1U << low : number;
    return !(number >> COMBINED_FLAGS) || (high >= COMBINED_FLAGS && low < high);
}

/* The next value that has no label yet. `at` starts as 0. */
static inline bool next_flag_combination(const ztk_field *field, uint32_t *at, uint64_t *bits,
                                         char name[FLAG_NAME_BYTES])
{
    uint64_t singles[PAIRED_FLAGS];
    uint64_t all = 0;
    uint32_t count = 0;
    for (uint32_t i = 0; i < field->label_count && count < PAIRED_FLAGS; i++) {
        uint64_t mask = field->labels[i].first;
        if (mask != 0 && (mask & (mask - 1)) == 0 && !(all & mask))
            all |= singles[count++] = mask;
    }
    for (uint32_t which; *at < (1U << COMBINED_FLAGS) + PAIRED_FLAGS * PAIRED_FLAGS;) {
        if (!flags_of_combination((*at)++, &which) || (uint64_t)which >> count != 0)
            continue;
        *bits = 0;
        for (uint32_t i = 0; i < count; i++)
            *bits |= which >> i & 1 ? singles[i] : 0;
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
