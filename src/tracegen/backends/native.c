/* Into the zonetick trace. */
#include "tracegen/generate.h"

enum { PACKED_LIMIT_BYTES = 32 };

static void test(bytes *out, const provider *p, const declared_point *point)
{
    bytes_printf(out, "ztk_i_is_enabled(&ztk_points_%s[ztk_i_tag_%s], ZTK_I_PEEK_WORD(ztk_active), ztk_tracepoint_ask)",
                 p->name, point->name);
}

/* A few numbers go in registers. */
static bool can_pack(const declared_point *point)
{
    unsigned size = 0;
    vec_each (const declared_field, field, &point->fields)
        size += is_number(field) ? ztk_i_width(field->type) : PACKED_LIMIT_BYTES + 1;
    return point->role == ZTK_I_ALONE && size <= PACKED_LIMIT_BYTES;
}

static void write_point(bytes *out, const provider *p, const declared_point *point)
{
    if (!can_pack(point)) {
        put_write_call(out, p, point, "ztk_tracepoint_write");
        return;
    }
    unsigned size = 0;
    bytes_add(out, text_of("    uint64_t ztk_words[4] = {0, 0, 0, 0};\n"));
    for (uint32_t i = 0; i < point->fields.count; i++) {
        unsigned width = ztk_i_width(point->fields.items[i].type);
        bytes_printf(out, "    ztk_i_pack(ztk_words, %u, %u, ztk_values[%u].bits);\n", size, width, i);
        size += width;
    }
    bytes_printf(out,
                 "    ztk_tracepoint_write_packed(&ztk_points_%s[ztk_i_tag_%s], %u,\n"
                 "                                ztk_words[0], ztk_words[1], ztk_words[2], ztk_words[3]);\n",
                 p->name, point->name, size);
}

const backend native_backend = {"native", false, declare_points, test, define_points, write_point};
