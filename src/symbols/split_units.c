#include "symbols/split_units.h"

#include "symbols/sections.h"

#include <dwarf.h>
#include <stdio.h>
#include <unistd.h>

enum { PATH_BYTES = 32, INDEX_HEADER_BYTES = 16, STRING_OFFSETS = 2 };

/* With their numbers in an index, from section 7.3.5 of DWARF 5. GNU's version 2 has no lists of ranges. */
static const struct {
    const char *name;
    uint32_t number;
} split_sections[SPLIT_SECTIONS] = {{".debug_info.dwo", 1},
                                    {".debug_abbrev.dwo", 3},
                                    [STRING_OFFSETS] = {".debug_str_offsets.dwo", 6},
                                    {".debug_rnglists.dwo", 8}};

dwarf_package dwarf_package_read(elf_file *package, elf_file *skeletons)
{
    dwarf_package p = {package, section_contents(package, ".debug_cu_index"),
                       .strings = section_contents(package, ".debug_str.dwo")};
    if (p.index.size < INDEX_HEADER_BYTES)
        return (dwarf_package){0};
    for (size_t i = 0; i < SPLIT_SECTIONS; i++)
        p.sections[i] = section_contents(package, split_sections[i].name);
    pad_section(skeletons, ".debug_str", PATH_BYTES);
    p.skeleton_strings = section_contents(skeletons, ".debug_str");
    return p;
}

/* 0 past the end. */
static uint64_t word_at(text words, uint64_t place)
{
    return place < words.size / sizeof(uint32_t) ? load_u32(words.data + place * sizeof(uint32_t)) : 0;
}

/* An index has, in words: a header; a hash table of ids, and the row for each; the columns' sections; and then rows of
 * offsets and of sizes. Returns the unit's row, from 1, or 0. */
static uint64_t row_of(text index, uint64_t id)
{
    uint64_t slots = word_at(index, 3);
    for (uint64_t tried = 0; tried < min_u64(slots, index.size); tried++) {
        uint64_t slot = (id + tried * (id >> 32 | 1)) & (slots - 1);
        uint64_t row = word_at(index, 4 + 2 * slots + slot);
        if (row == 0 || (word_at(index, 4 + 2 * slot) | word_at(index, 5 + 2 * slot) << 32) == id)
            return row;
    }
    return 0;
}

static text part_of_unit(const dwarf_package *p, uint64_t row, size_t section)
{
    uint64_t columns = word_at(p->index, 1);
    uint64_t first = 4 + 3 * word_at(p->index, 3);
    text whole = p->sections[section];
    for (uint64_t column = 0; column < min_u64(columns, p->index.size); column++) {
        uint64_t offset = word_at(p->index, first + row * columns + column);
        uint64_t size = word_at(p->index, first + (row + word_at(p->index, 2)) * columns + column);
        if (word_at(p->index, first + column) == split_sections[section].number && offset + size <= whole.size)
            return (text){whole.data + offset, (size_t)size};
    }
    return text_of("");
}

/* All units share the package's strings, which are too many to copy for each. */
static void copy_strings(const dwarf_package *p, text old_offsets, bytes *offsets, bytes *strings)
{
    uint64_t header_words = word_at(p->index, 0) >= 5 ? 2 : 0;
    for (uint64_t i = 0; i < old_offsets.size / sizeof(uint32_t); i++) {
        uint32_t old = (uint32_t)word_at(old_offsets, i);
        uint32_t offset = i < header_words ? old : (uint32_t)strings->size;
        ztk_bytes_append(offsets, &offset, sizeof offset);
        if (i >= header_words && old < p->strings.size)
            ztk_bytes_append(strings, p->strings.data + old, strnlen(p->strings.data + old, p->strings.size - old));
        ztk_bytes_append(strings, "", 1);
    }
}

static int write_unit(const dwarf_package *p, uint64_t row)
{
    named_section sections[SPLIT_SECTIONS + 1];
    for (size_t i = 0; i < SPLIT_SECTIONS; i++)
        sections[i] = (named_section){split_sections[i].name, part_of_unit(p, row, i)};
    bytes offsets = {0};
    bytes strings = {0};
    copy_strings(p, sections[STRING_OFFSETS].contents, &offsets, &strings);
    sections[STRING_OFFSETS].contents = bytes_text(&offsets);
    sections[SPLIT_SECTIONS] = (named_section){".debug_str.dwo", bytes_text(&strings)};
    int fd = write_sections(p->file, sections, COUNT_OF(sections));
    ztk_bytes_free(&offsets);
    ztk_bytes_free(&strings);
    return fd;
}

/* The skeleton's name for its .dwo file, if that lies in our own padded copy of the strings. */
static char *changeable_name(const dwarf_package *p, Dwarf_Die *skeleton)
{
    Dwarf_Attribute name;
    uintptr_t at = dwarf_attr(skeleton, DW_AT_dwo_name, &name) || dwarf_attr(skeleton, DW_AT_GNU_dwo_name, &name)
                       ? (uintptr_t)dwarf_formstring(&name)
                       : 0;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    return at - (uintptr_t)p->skeleton_strings.data < p->skeleton_strings.size ? (char *)at : NULL;
}

bool find_split_unit(const dwarf_package *p, Dwarf_Die *skeleton, Dwarf_Die *split)
{
    uint64_t id = 0;
    dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, NULL, &id, NULL, NULL);
    uint64_t row = row_of(p->index, id);
    char *name = row != 0 ? changeable_name(p, skeleton) : NULL;
    int fd = name ? write_unit(p, row) : -1;
    /* libdw has no way to be given a unit, so for one call the skeleton names ours. */
    char saved[PATH_BYTES];
    if (fd >= 0) {
        memcpy(saved, name, sizeof saved);
        snprintf(name, sizeof saved, "/proc/self/fd/%d", fd);
    }
    *split = (Dwarf_Die){0};
    dwarf_cu_info(skeleton->cu, NULL, NULL, NULL, split, NULL, NULL, NULL);
    if (fd >= 0) {
        memcpy(name, saved, sizeof saved);
        close(fd);
    }
    return split->addr != NULL;
}
