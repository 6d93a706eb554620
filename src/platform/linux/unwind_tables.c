/* Finds the rule for one address in its module's .eh_frame, as the Linux Standard Base and DWARF describe it. It
 * follows only the stack pointer, the frame pointer and the return address. */
#include "platform/unwind.h"

#if OS_HAS_FRAME_RULES

#include <errno.h>
#include <string.h>
#include <sys/auxv.h>

#if defined(__x86_64__)
enum { DWARF_FRAME_POINTER = 6, DWARF_STACK_POINTER = 7 };
#else
enum { DWARF_FRAME_POINTER = 29, DWARF_STACK_POINTER = 31 };
#endif

/* ---- Numbers ---- */

enum { ENCODED_U32 = 0x03, ENCODED_S32_FROM_INDEX = 0x3B, ENCODED_SIGNED = 8 };

static uint64_t read_unsigned(const uint8_t **at, size_t size)
{
    uint64_t value = 0;
    memcpy(&value, *at, size);
    *at += size;
    return value;
}

static int64_t read_leb(const uint8_t **at, bool is_signed)
{
    uint64_t value = 0;
    unsigned shift = 0;
    uint8_t byte;
    do {
        byte = *(*at)++;
        value |= (uint64_t)(byte & 0x7F) << shift % 64;
        shift += 7;
    } while (byte & 0x80);
    return (int64_t)(is_signed && shift < 64 && byte & 0x40 ? value | UINT64_MAX << shift : value);
}

/* As it is stored, whatever it counts from. */
static uint64_t read_encoded(const uint8_t **at, uint8_t encoding)
{
    unsigned form = encoding & 7;
    if (form == 1)
        return (uint64_t)read_leb(at, encoding & ENCODED_SIGNED);
    return read_unsigned(at, form == 2 ? 2 : form == 3 ? 4 : 8);
}

/* ---- The instructions ---- */

typedef enum { IN_REGISTER, FROM_END, FROM_BASE, UNDEFINED, TOO_INTRICATE } saving;

typedef struct {
    saving how;
    int64_t place;
    uint64_t base; /* for FROM_BASE */
} saved_register;

typedef struct {
    uint64_t base;
    int64_t end;
    bool indirect;
    saved_register pointer, return_address;
} table_row;

enum { MOST_REMEMBERED_ROWS = 4 };

typedef struct {
    uint64_t code_unit, return_register;
    int64_t data_unit;
    uint8_t address_encoding;
    bool has_extra, is_signal;
    uint64_t left; /* how far the wanted address is from the row's first */
    table_row row, first_row, remembered[MOST_REMEMBERED_ROWS];
    size_t remembered_count;
} table_reading;

enum {
    CFA_NOP = 0x00,
    CFA_ADVANCE_1 = 0x02,
    CFA_ADVANCE_2 = 0x03,
    CFA_ADVANCE_4 = 0x04,
    CFA_OFFSET_EXTENDED = 0x05,
    CFA_RESTORE_EXTENDED = 0x06,
    CFA_UNDEFINED = 0x07,
    CFA_SAME_VALUE = 0x08,
    CFA_REGISTER = 0x09,
    CFA_REMEMBER_STATE = 0x0A,
    CFA_RESTORE_STATE = 0x0B,
    CFA_DEFINE = 0x0C,
    CFA_DEFINE_REGISTER = 0x0D,
    CFA_DEFINE_OFFSET = 0x0E,
    CFA_DEFINE_EXPRESSION = 0x0F,
    CFA_EXPRESSION = 0x10,
    CFA_OFFSET_EXTENDED_SIGNED = 0x11,
    CFA_DEFINE_SIGNED = 0x12,
    CFA_DEFINE_OFFSET_SIGNED = 0x13,
    CFA_VALUE_OFFSET = 0x14,
    CFA_VALUE_OFFSET_SIGNED = 0x15,
    CFA_VALUE_EXPRESSION = 0x16,
    CFA_NEGATE_SIGNING = 0x2D,
    CFA_ARGUMENTS_SIZE = 0x2E,
    /* These three have their first operand in their low bits. */
    CFA_ADVANCE = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xC0,
};

enum { OPERATION_DEREFERENCE = 0x06, OPERATION_FROM_REGISTER = 0x70, OPERATION_REGISTERS = 32 };

/* Knows only a register plus a number, which with `indirect` is then read. The C library's signal frame, and a function
 * that realigns its stack, need no more. */
static saved_register read_expression(const uint8_t **at, bool indirect)
{
    int64_t size = read_leb(at, false);
    const uint8_t *step = *at;
    *at += size;
    saved_register found = {TOO_INTRICATE, 0, UINT64_MAX};
    if (size < 2 || (unsigned)(*step - OPERATION_FROM_REGISTER) >= OPERATION_REGISTERS)
        return found;
    uint64_t base = (uint64_t)(*step++ - OPERATION_FROM_REGISTER);
    int64_t place = read_leb(&step, true);
    if (step + indirect == *at && (!indirect || *step == OPERATION_DEREFERENCE))
        found = (saved_register){FROM_BASE, place, base};
    return found;
}

static void follow_register_rule(table_reading *r, uint8_t code, uint64_t number, const uint8_t **at)
{
    bool is_pointer = number == DWARF_FRAME_POINTER;
    saved_register saved = {TOO_INTRICATE, 0, 0};
    if (code == CFA_OFFSET || code == CFA_OFFSET_EXTENDED || code == CFA_OFFSET_EXTENDED_SIGNED)
        saved = (saved_register){FROM_END, read_leb(at, code == CFA_OFFSET_EXTENDED_SIGNED) * r->data_unit, 0};
    else if (code == CFA_RESTORE || code == CFA_RESTORE_EXTENDED)
        saved = is_pointer ? r->first_row.pointer : r->first_row.return_address;
    else if (code == CFA_UNDEFINED || code == CFA_SAME_VALUE)
        saved.how = code == CFA_UNDEFINED ? UNDEFINED : IN_REGISTER;
    else if (code == CFA_EXPRESSION)
        saved = read_expression(at, false);
    else if (code == CFA_VALUE_EXPRESSION)
        read_expression(at, false);
    else
        read_leb(at, false);
    if (is_pointer)
        r->row.pointer = saved;
    else if (number == r->return_register)
        r->row.return_address = saved;
}

static void follow_frame_rule(table_reading *r, uint8_t code, const uint8_t **at)
{
    table_row *row = &r->row;
    if (code == CFA_DEFINE_EXPRESSION) {
        saved_register end = read_expression(at, true);
        *row = (table_row){end.base, end.place, true, row->pointer, row->return_address};
        return;
    }
    if (code != CFA_DEFINE_OFFSET && code != CFA_DEFINE_OFFSET_SIGNED) {
        row->base = (uint64_t)read_leb(at, false);
        row->indirect = false;
    }
    bool is_signed = code == CFA_DEFINE_SIGNED || code == CFA_DEFINE_OFFSET_SIGNED;
    if (code != CFA_DEFINE_REGISTER)
        row->end = read_leb(at, is_signed) * (is_signed ? r->data_unit : 1);
}

/* Runs them up to the wanted address. False at one that it does not know. */
static bool follow_instructions(table_reading *r, const uint8_t *at, const uint8_t *end)
{
    while (at < end) {
        uint8_t code = *at & CFA_RESTORE ? *at & CFA_RESTORE : *at;
        uint64_t operand = *at++ & ~(unsigned)CFA_RESTORE;
        switch (code) {
        case CFA_ADVANCE:
        case CFA_ADVANCE_1:
        case CFA_ADVANCE_2:
        case CFA_ADVANCE_4:
            operand = code == CFA_ADVANCE ? operand : read_unsigned(&at, (size_t)1 << (code - CFA_ADVANCE_1));
            if (operand * r->code_unit > r->left)
                return true;
            r->left -= operand * r->code_unit;
            break;
        case CFA_OFFSET:
        case CFA_RESTORE:
            follow_register_rule(r, code, operand, &at);
            break;
        case CFA_OFFSET_EXTENDED:
        case CFA_OFFSET_EXTENDED_SIGNED:
        case CFA_RESTORE_EXTENDED:
        case CFA_UNDEFINED:
        case CFA_SAME_VALUE:
        case CFA_REGISTER:
        case CFA_EXPRESSION:
        case CFA_VALUE_OFFSET:
        case CFA_VALUE_OFFSET_SIGNED:
        case CFA_VALUE_EXPRESSION:
            operand = (uint64_t)read_leb(&at, false);
            follow_register_rule(r, code, operand, &at);
            break;
        case CFA_DEFINE:
        case CFA_DEFINE_SIGNED:
        case CFA_DEFINE_REGISTER:
        case CFA_DEFINE_OFFSET:
        case CFA_DEFINE_OFFSET_SIGNED:
        case CFA_DEFINE_EXPRESSION:
            follow_frame_rule(r, code, &at);
            break;
        case CFA_REMEMBER_STATE:
            if (r->remembered_count == MOST_REMEMBERED_ROWS)
                return false;
            r->remembered[r->remembered_count++] = r->row;
            break;
        case CFA_RESTORE_STATE:
            if (r->remembered_count == 0)
                return false;
            r->row = r->remembered[--r->remembered_count];
            break;
        case CFA_ARGUMENTS_SIZE:
            read_leb(&at, false);
            break;
        case CFA_NOP:
        case CFA_NEGATE_SIGNING:
            break;
        default:
            return false;
        }
    }
    return true;
}

/* ---- The entries ---- */

/* The part that many functions share. */
static bool read_common_entry(table_reading *r, const uint8_t *at)
{
    uint64_t size = read_unsigned(&at, 4);
    const uint8_t *end = at + size;
    if (size == UINT32_MAX || read_unsigned(&at, 4) != 0)
        return false;
    uint8_t version = *at++;
    const char *extras = (const char *)at;
    at += strlen(extras) + 1;
    r->has_extra = *extras == 'z';
    if ((version != 1 && version != 3) || (*extras && !r->has_extra))
        return false;
    r->code_unit = (uint64_t)read_leb(&at, false);
    r->data_unit = read_leb(&at, true);
    r->return_register = version == 1 ? *at++ : (uint64_t)read_leb(&at, false);
    int64_t extra_size = r->has_extra ? read_leb(&at, false) : 0;
    const uint8_t *instructions = at + extra_size;
    for (; *extras; extras++) {
        uint8_t encoding = strchr("RPL", *extras) ? *at++ : 0;
        if (*extras == 'R')
            r->address_encoding = encoding;
        else if (*extras == 'P')
            read_encoded(&at, encoding);
        r->is_signal |= *extras == 'S';
    }
    bool known = follow_instructions(r, instructions, end);
    r->first_row = r->row;
    return known;
}

/* Searches .eh_frame_hdr for the last function that starts at or before the address, and sets how far before. */
static const uint8_t *find_entry(const uint8_t *index, uintptr_t address, uint64_t *within)
{
    if (!index || index[0] != 1 || index[2] != ENCODED_U32 || index[3] != ENCODED_S32_FROM_INDEX)
        return NULL;
    const uint8_t *at = index + 4;
    read_encoded(&at, index[1]);
    size_t count = read_unsigned(&at, 4);
    const struct {
        int32_t start, entry;
    } *pairs = (const void *)at;
    intptr_t wanted = (intptr_t)(address - (uintptr_t)index);
    for (; count > 1; count -= count / 2)
        pairs += pairs[count / 2].start <= wanted ? count / 2 : 0;
    if (count == 0 || pairs->start > wanted)
        return NULL;
    *within = (uint64_t)(wanted - pairs->start);
    return index + pairs->entry;
}

static bool read_row(table_reading *r, const uint8_t *index, uintptr_t address)
{
    const uint8_t *at = find_entry(index, address, &r->left);
    uint64_t size = at ? read_unsigned(&at, 4) : UINT32_MAX;
    if (size == UINT32_MAX)
        return false;
    const uint8_t *end = at + size;
    uint64_t back = read_unsigned(&at, 4);
    if (!read_common_entry(r, at - 4 - back))
        return false;
    read_encoded(&at, r->address_encoding);
    if (r->left >= read_encoded(&at, r->address_encoding))
        return false;
    int64_t extra_size = r->has_extra ? read_leb(&at, false) : 0;
    return follow_instructions(r, at + extra_size, end);
}

static bool is_saved(const table_row *row, saved_register saved, bool from_base)
{
    return saved.place == (int32_t)saved.place &&
           (from_base ? saved.how == FROM_BASE && saved.base == row->base : saved.how == FROM_END);
}

/* The loader's first function, which runs the libraries' constructors, has no entry. */
static bool is_in_loader(const os_module *module)
{
    int saved_errno = errno;
    uintptr_t loader = getauxval(AT_BASE);
    errno = saved_errno;
    return loader != 0 && module->bias == loader;
}

os_frame_rule ztk_os_frame_rule(uintptr_t address)
{
    const os_frame_rule unknown = {.flags = RULE_UNKNOWN};
    const os_frame_rule outermost = {.flags = RULE_OUTERMOST};
    os_module module;
    table_reading r = {0};
    if (!ztk_os_module_at(address, &module))
        return unknown;
    if (!read_row(&r, module.unwind_index, address))
        return is_in_loader(&module) ? outermost : unknown;
    const table_row *row = &r.row;
    if (row->return_address.how == UNDEFINED)
        return outermost;
    bool saves_pointer = row->pointer.how != IN_REGISTER;
    if ((row->base != DWARF_STACK_POINTER && row->base != DWARF_FRAME_POINTER) || row->end != (int32_t)row->end ||
        !is_saved(row, row->return_address, r.is_signal) || (r.is_signal && !row->indirect) ||
        (saves_pointer && !is_saved(row, row->pointer, row->indirect)))
        return unknown;
    unsigned flags = (row->base == DWARF_FRAME_POINTER ? RULE_BY_FRAME_POINTER : 0) |
                     (row->indirect ? RULE_INDIRECT : 0) | (r.is_signal ? RULE_SIGNAL : 0);
    /* Where there is no frame pointer to read, the walk reads the return address twice, which spares it a branch. */
    saved_register pointer = saves_pointer || row->indirect ? row->pointer : row->return_address;
    return (os_frame_rule){(int32_t)row->end, (int32_t)row->return_address.place, (int32_t)pointer.place,
                           (uint8_t)flags, saves_pointer};
}

#endif
