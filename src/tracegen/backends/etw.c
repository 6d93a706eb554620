/* TraceLogging events, through <evntprov.h>. */
#include "tracegen/generate.h"

#include "tracegen/backends/etw_guid.h"

static void declare(bytes *out, const provider *p)
{
    bytes_printf(out, "ZTK_I_EXTERN uint32_t ztk_listened_%s;\n", p->name);
    declare_points(out, p);
}

static void test(bytes *out, const provider *p, const declared_point *point)
{
    (void)point;
    bytes_printf(out, "ZTK_I_PEEK_WORD(ztk_listened_%s) != 0", p->name);
}

static void define(bytes *out, const provider *p)
{
    const char *name = p->name;
    uint8_t id[GUID_BYTES];
    etw_guid(name, id);
    define_points(out, p);
    bytes_printf(out,
                 "\n#include <zonetick/detail/trace_etw.h>\n\nuint32_t ztk_listened_%s = 0;\n\n"
                 "/* The GUID is the one that tools make of the name *%s. */\n"
                 "static ztk_i_etw_provider ztk_provider_%s = {\n    \"%s\",\n"
                 "    {0x%02x%02x%02x%02x, 0x%02x%02x, 0x%02x%02x, {",
                 name, name, name, name, id[3], id[2], id[1], id[0], id[5], id[4], id[7], id[6]);
    for (size_t i = GUID_BYTES / 2; i < GUID_BYTES; i++)
        bytes_printf(out, "0x%02x%s", id[i], i + 1 < GUID_BYTES ? ", " : "}},\n");
    bytes_printf(out, "    &ztk_listened_%s,\n    0,\n};\n\nZTK_I_ETW_REGISTER(ztk_provider_%s)\n", name, name);
}

static void write_point(bytes *out, const provider *p, const declared_point *point)
{
    bytes_printf(out, "    ztk_i_etw_write(&ztk_provider_%s, &ztk_points_%s[ztk_i_tag_%s], %s);\n", p->name, p->name,
                 point->name, point->fields.count > 0 ? "ztk_values" : "ZTK_I_NULL");
}

const backend etw_backend = {"etw", false, declare, test, define, write_point};
