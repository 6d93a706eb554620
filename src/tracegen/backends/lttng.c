/* LTTng-UST providers. An event takes its values as one array, and so has as many fields as it likes. */
#include "tracegen/generate.h"

#include "ctf/flags.h"

static void declare(bytes *out, const provider *p)
{
    bytes_printf(out, "ZTK_I_EXTERN const volatile int *const ztk_states_%s[%u];\n", p->name, p->points.count);
}

static void test(bytes *out, const provider *p, const declared_point *point)
{
    bytes_printf(out, "__builtin_expect(ZTK_I_PEEK_WORD(*ztk_states_%s[ztk_i_tag_%s]) != 0, 0)", p->name, point->name);
}

static void put_flag_entries(bytes *out, const enumeration *each)
{
    ztk_field field = {each->name, each->type, 0, 0, each->labels.count, each->labels.items};
    char name[FLAG_NAME_BYTES];
    uint64_t bits;
    for (uint32_t at = 0; next_flag_combination(&field, &at, &bits, name);) {
        bytes_printf(out, "        lttng_ust_field_enum_value(\"%s\", ", name);
        put_label_value(out, each, bits);
        bytes_add(out, text_of(") \\\n"));
    }
}

static void put_enumeration(bytes *out, const provider *p, const enumeration *each)
{
    bytes_printf(out, "    LTTNG_UST_TRACEPOINT_ENUM(%s, enum%td, LTTNG_UST_TP_ENUM_VALUES( /* %s */ \\\n", p->name,
                 each - p->enumerations.items, each->name);
    vec_each (const ztk_label, label, &each->labels) {
        bool is_range = label->first != label->last;
        bytes_printf(out, "        lttng_ust_field_enum_%s(\"%s\", ", is_range ? "range" : "value", label->name);
        put_label_value(out, each, label->first);
        if (is_range) {
            bytes_add(out, text_of(", "));
            put_label_value(out, each, label->last);
        }
        bytes_add(out, text_of(") \\\n"));
    }
    if (each->type == ZTK_FIELD_FLAGS)
        put_flag_entries(out, each);
    bytes_add(out, text_of("    )) \\\n"));
}

/* LTTng has arrays only of integers, and cannot leave a field's type to the compiler. */
static bool is_spelt(const declared_field *field)
{
    const argument *a = field->argument;
    return a->kind == ARGUMENT_UNDECLARED ||
           (field->is_array && (a->named || field->type == ZTK_FIELD_TEXT || field->type == ZTK_FIELD_FLOAT ||
                                field->type == ZTK_FIELD_DOUBLE));
}

static void put_sequence(bytes *out, const declared_field *field, uint32_t i)
{
    const argument *a = field->argument;
    const char *way = field->type == ZTK_FIELD_ADDRESS || field->type == ZTK_FIELD_BYTES ? "_hex" : "";
    const char *element = a->kind == ARGUMENT_POINTER ? "uintptr_t" : c_type_of(field->type);
    if (field->type == ZTK_FIELD_TEXT) {
        bytes_printf(
            out, "sequence_text(char, %s, ztk_i_text_data(ztk_values[%u]), size_t, ztk_i_text_size(ztk_values[%u]))",
            field->name, i, i);
        return;
    }
    if (a->kind == ARGUMENT_NUMBER && ztk_i_width(field->type) == sizeof(uint64_t))
        element = a->type;
    bytes_printf(
        out,
        "sequence%s(%s, %s, ZTK_I_CAST(const %s *, ztk_values[%u].data), size_t, ztk_i_held_count(ztk_values[%u]))",
        way, element, field->name, element, i, i);
}

static void put_number(bytes *out, const provider *p, const declared_field *field, uint32_t i)
{
    const char *type = c_type_of(field->type);
    const enumeration *named = field->argument->named;
    if (field->type == ZTK_FIELD_FLOAT || field->type == ZTK_FIELD_DOUBLE) {
        bytes_printf(out, "float(%s, %s, ztk_i_%s_of(ztk_values[%u]))", type, field->name, type, i);
        return;
    }
    if (named)
        bytes_printf(out, "enum(%s, enum%td, ", p->name, named - p->enumerations.items);
    else
        bytes_printf(out, "integer%s(", field->type == ZTK_FIELD_ADDRESS ? "_hex" : "");
    bytes_printf(out, "%s, %s, ZTK_I_NARROWED(%s, ztk_values[%u].bits))", type, field->name, type, i);
}

static bool has_field(const declared_point *point, const char *name)
{
    vec_each (const declared_field, field, &point->fields) {
        if (strcmp(field->name, name) == 0)
            return true;
    }
    return false;
}

static void put_undeclared(bytes *out, const provider *p, const declared_point *point, uint32_t i)
{
    const char *name = point->fields.items[i].name;
    bytes second = {0};
    bytes_printf(&second, "%s_text", name);
    while (has_field(point, bytes_c_string(&second)))
        bytes_add(&second, text_of("_"));
    bytes_printf(out,
                 "integer(int64_t, %s, ztk_i_integer_of(&ztk_fields_%s_%s[%u], ztk_values[%u])) \\\n"
                 "        lttng_ust_field_string(%s, ztk_texts[%u])",
                 name, p->name, point->name, i, i, bytes_c_string(&second), i);
    ztk_bytes_free(&second);
}

static void put_event(bytes *out, const provider *p, const declared_point *point)
{
    bytes_printf(out,
                 "    LTTNG_UST_TRACEPOINT_EVENT(%s, %s, \\\n"
                 "        LTTNG_UST_TP_ARGS(const ztk_value *, ztk_values, const char *const *, ztk_texts), "
                 "LTTNG_UST_TP_FIELDS( \\\n"
                 "        lttng_ust_field_unused(ztk_values) lttng_ust_field_unused(ztk_texts) \\\n",
                 p->name, point->name);
    for (uint32_t i = 0; i < point->fields.count; i++) {
        const declared_field *field = &point->fields.items[i];
        bytes_add(out, text_of("        lttng_ust_field_"));
        if (is_spelt(field) && !field->is_array)
            put_undeclared(out, p, point, i);
        else if (is_spelt(field))
            bytes_printf(out, "string(%s, ztk_texts[%u])", field->name, i);
        else if (field->argument->kind == ARGUMENT_C_STRING)
            bytes_printf(out, "string(%s, ztk_i_text_data(ztk_values[%u]))", field->name, i);
        else if (is_number(field))
            put_number(out, p, field, i);
        else
            put_sequence(out, field, i);
        bytes_add(out, text_of(" \\\n"));
    }
    bytes_add(out, text_of("    )) \\\n"));
}

static void define(bytes *out, const provider *p)
{
    bytes_add(out, text_of("\n#define ZTK_I_LTTNG_EVENTS \\\n"));
    vec_each (const enumeration, each, &p->enumerations) {
        if (each->used)
            put_enumeration(out, p, each);
    }
    vec_each (const declared_point, point, &p->points)
        put_event(out, p, point);
    bytes_printf(out,
                 "\n#undef LTTNG_UST_TRACEPOINT_PROVIDER\n#define LTTNG_UST_TRACEPOINT_PROVIDER %s\n"
                 "#include <zonetick/detail/trace_lttng.h>\n#undef ZTK_I_LTTNG_EVENTS\n\n"
                 "const volatile int *const ztk_states_%s[%u] = {\n",
                 p->name, p->name, p->points.count);
    vec_each (const declared_point, point, &p->points)
        bytes_printf(out, "    &lttng_ust_tracepoint_%s___%s.state,\n", p->name, point->name);
    bytes_add(out, text_of("};\n"));
}

static void write_point(bytes *out, const provider *p, const declared_point *point)
{
    bool any_spelt = false;
    for (uint32_t i = 0; i < point->fields.count; i++) {
        if (!is_spelt(&point->fields.items[i]))
            continue;
        if (!any_spelt)
            bytes_printf(out, "    const char *ztk_texts[%u] = {ZTK_I_NULL};\n", point->fields.count);
        any_spelt = true;
        bytes_printf(out,
                     "    char ztk_room%u[ZTK_I_SPELT_BYTES];\n"
                     "    ztk_texts[%u] = ztk_i_spelt(&ztk_fields_%s_%s[%u], ztk_values[%u], ztk_room%u);\n",
                     i, i, p->name, point->name, i, i, i);
    }
    bytes_printf(out, "    lttng_ust_do_tracepoint(%s, %s, %s, %s);\n", p->name, point->name,
                 point->fields.count > 0 ? "ztk_values" : "ZTK_I_NULL", any_spelt ? "ztk_texts" : "ZTK_I_NULL");
}

const backend lttng_backend = {"lttng", false, declare, test, define, write_point};
