/* Probes with semaphores, through <sys/sdt.h>. */
#include "tracegen/generate.h"

/* With more, the last points to the rest. */
enum { PROBE_ARGUMENT_LIMIT = 12 };

static void declare(bytes *out, const provider *p)
{
    vec_each (const declared_point, point, &p->points)
        bytes_printf(out,
                     "ZTK_I_EXTERN volatile unsigned short %s_%s_semaphore __attribute__((visibility(\"hidden\")));\n",
                     p->name, point->name);
}

static void test(bytes *out, const provider *p, const declared_point *point)
{
    bytes_printf(out, "__builtin_expect(%s_%s_semaphore != 0, 0)", p->name, point->name);
}

static void define(bytes *out, const provider *p)
{
    bytes_add(out, text_of("\n#include <zonetick/detail/trace_usdt.h>\n\n"));
    vec_each (const declared_point, point, &p->points)
        bytes_printf(out, "volatile unsigned short %s_%s_semaphore __attribute__((used, section(\".probes\"))) = 0;\n",
                     p->name, point->name);
}

/* Tracers read only integers, so a real is its bits. */
static const char *probe_type(const declared_field *field)
{
    if (!is_number(field) || field->type == ZTK_FIELD_DOUBLE)
        return "uint64_t";
    return field->type == ZTK_FIELD_FLOAT ? "uint32_t" : c_type_of(field->type);
}

static void write_point(bytes *out, const provider *p, const declared_point *point)
{
    const char *types[2 * ZTK_I_FIELD_LIMIT];
    unsigned count = 0;
    bytes_add(out, text_of(point->fields.count > 0 ? "    const uint64_t ztk_words[] = {\n" : ""));
    for (uint32_t i = 0; i < point->fields.count; i++) {
        const declared_field *field = &point->fields.items[i];
        bytes_printf(out, "        ztk_i_probe_word(&ztk_fields_%s_%s[%u], ztk_values[%u]), /* arg%u: %s */\n", p->name,
                     point->name, i, i, count, field->name);
        types[count++] = probe_type(field);
        if (field->type == ZTK_FIELD_BYTES) {
            bytes_printf(out, "        ztk_values[%u].bits, /* arg%u: its size */\n", i, count);
            types[count++] = "uint64_t";
        }
    }
    unsigned direct = count > PROBE_ARGUMENT_LIMIT ? PROBE_ARGUMENT_LIMIT - 1 : count;
    if (count == 0) {
        bytes_printf(out, "    ZTK_I_PROBE_BEGIN\n    STAP_PROBE(%s, %s);\n    ZTK_I_PROBE_END\n", p->name,
                     point->name);
        return;
    }
    bytes_add(out, text_of("    };\n"));
    for (unsigned i = 0; i < direct; i++)
        bytes_printf(out, "    const %s ztk_arg%u = ZTK_I_NARROWED(%s, ztk_words[%u]);\n", types[i], i, types[i], i);
    if (direct < count)
        bytes_printf(out, "    const uint64_t *const ztk_arg%u = &ztk_words[%u];\n", direct, direct);
    /* Only the tracer reads what the arguments point to, so the compiler must be told to store it. */
    bytes_printf(out, "    ZTK_I_PUBLISH(%s);\n", direct < count ? "ztk_words" : "0");
    bytes_printf(out, "    ZTK_I_PROBE_BEGIN\n    STAP_PROBE%u(%s, %s", direct + (direct < count), p->name,
                 point->name);
    for (unsigned i = 0; i < direct + (direct < count); i++)
        bytes_printf(out, ", ztk_arg%u", i);
    bytes_add(out, text_of(");\n    ZTK_I_PROBE_END\n    ZTK_I_PUBLISH(0);\n"));
}

const backend usdt_backend = {"usdt", true, declare, test, define, write_point};
