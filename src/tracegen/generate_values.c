/* The code that takes a tracepoint's arguments, and makes values of them. */
#include "tracegen/generate.h"

/* Pointers and enumerations are taken whatever their types, which then need no declaration in the prefix. */
void put_parameter(bytes *out, const argument *a, parameter_use use)
{
    bool of_pointers = a->kind == ARGUMENT_POINTER || a->kind == ARGUMENT_C_STRING;
    if (a->kind == ARGUMENT_FUNCTION)
        bytes_printf(out, "%s arg_%s%s", a->type, a->name, a->type_after);
    else if (a->is_array)
        bytes_printf(out, "const %s *arg_%s",
                     of_pointers                 ? "void"
                     : a->kind == ARGUMENT_CLASS ? a->known->c_type
                                                 : a->type,
                     a->name);
    else if (of_pointers)
        bytes_printf(out, "const %s *arg_%s", a->kind == ARGUMENT_POINTER ? "volatile void" : "char", a->name);
    else if (a->kind == ARGUMENT_NAMED)
        bytes_printf(out, "%s arg_%s", use == FOR_CALLER ? "ztk_i_whole" : "uint64_t", a->name);
    else if (a->kind == ARGUMENT_UNDECLARED)
        bytes_printf(out, use == FOR_CALLER ? "ZTK_I_GIVEN(%s) arg_%s" : "%s const *arg_%s", a->type, a->name);
    else
        bytes_printf(out, a->kind == ARGUMENT_CLASS ? "const %s &arg_%s" : "%s arg_%s", a->known->c_type, a->name);
}

void put_passed(bytes *out, const argument *a)
{
    if (!a->is_array && a->kind == ARGUMENT_NAMED)
        bytes_printf(out, "ZTK_I_BITS(arg_%s)", a->name);
    else if (!a->is_array && a->kind == ARGUMENT_UNDECLARED)
        bytes_printf(out, "ZTK_I_WHERE(arg_%s)", a->name);
    else
        bytes_printf(out, "arg_%s", a->name);
}

void put_type_alias(bytes *out, const provider *p, const declared_point *point, const argument *a)
{
    bytes_printf(out, "ztk_type_%s_%s_%s", p->name, point->name, a->name);
}

/* `pointer, count` */
static void put_extent(bytes *out, const declared_point *point, const argument *array)
{
    bytes_printf(out, "arg_%s, ", array->name);
    if (!array->length)
        bytes_printf(out, "%uU", array->fixed_count);
    vec_each (const argument, a, &point->arguments) {
        if (array->length && strcmp(a->name, array->length) == 0)
            bytes_printf(out, "ZTK_I_LENGTH(%sarg_%s)", a->kind == ARGUMENT_UNDECLARED ? "*" : "", a->name);
    }
}

/* ZTK_TRACE_TEXT_ and the type's words, less `struct` and its like, joined by underscores. */
static void put_conversion_name(bytes *out, const char *type)
{
    static const char word[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    bytes_add(out, text_of("ZTK_TRACE_TEXT"));
    for (const char *at = type; *(at += strcspn(at, word)); at += strspn(at, word)) {
        token each = {.kind = TOKEN_NAME, .text = {at, strspn(at, word)}};
        if (!token_is_any(&each, "struct union enum class"))
            bytes_printf(out, "_%.*s", SPELT(each.text));
    }
}

static void hold_undeclared(bytes *out, const provider *p, const declared_point *point, const argument *a)
{
    bytes start = {0};
    bytes_printf(&start, "    ZTK_I_HOLD%s(held_%s, ", a->is_array ? "_ARRAY" : "", a->name);
    put_type_alias(&start, p, point, a);
    bytes_add(&start, text_of(", "));
    if (a->is_array) {
        put_extent(&start, point, a);
    } else {
        bytes conversion = {0};
        put_conversion_name(&conversion, a->type);
        bytes_printf(&start, "arg_%s", a->name);
        bytes_printf(out, "#ifdef %s\n%s, %s(*arg_%s));\n#else\n", bytes_c_string(&conversion), bytes_c_string(&start),
                     bytes_c_string(&conversion), a->name);
        ztk_bytes_free(&conversion);
    }
    bytes_printf(out, "%s, \"(omitted: %s)\");\n%s", bytes_c_string(&start), a->type, a->is_array ? "" : "#endif\n");
    ztk_bytes_free(&start);
}

static void hold_class(bytes *out, const declared_point *point, const declared_field *field, const backend *to)
{
    const argument *a = field->argument;
    const char *getter = field->part->getter;
    if (a->is_array) {
        bool is_text = field->type == ZTK_FIELD_TEXT;
        bytes_printf(out, "    const auto held_%s = ::ztk::detail::hold_each(", field->name);
        put_extent(out, point, a);
        bytes_printf(out, ", [](const %s &ztk_item) {\n        return %s(ztk_item%s);\n    });\n", a->known->c_type,
                     is_text ? "::ztk::detail::as_text" : "", a->known->field == ZTK_FIELD_BYTES ? ".toHex()" : getter);
    } else if (to->needs_c_strings && strcmp(a->known->header, "string_view") == 0) {
        bytes_printf(out, "    const std::string held_%s(arg_%s);\n", field->name, a->name);
    } else if (!is_number(field)) {
        bytes_printf(out, "    const auto &held_%s = arg_%s%s;\n", field->name, a->name, getter);
    }
}

static void put_number(bytes *out, const declared_field *field)
{
    const argument *a = field->argument;
    const char *maker = ztk_i_is_signed(field->type) && !a->named ? "signed" : "unsigned";
    if (field->type == ZTK_FIELD_FLOAT || field->type == ZTK_FIELD_DOUBLE)
        maker = field->type == ZTK_FIELD_FLOAT ? "float" : "double";
    if (a->kind == ARGUMENT_NUMBER && strcmp(a->known->c_type, "long double") == 0)
        maker = "long_double";
    if (a->kind == ARGUMENT_NAMED && field->type == ZTK_FIELD_FLAGS) {
        uint64_t all = 0;
        vec_each (const ztk_label, label, &a->named->labels)
            all |= label->first;
        maker = all >> 32 ? maker : "narrow_flags";
    }
    if (a->kind == ARGUMENT_POINTER || a->kind == ARGUMENT_FUNCTION)
        bytes_printf(out, "ztk_i_unsigned(ZTK_I_LOCATION(arg_%s))", a->name);
    else
        bytes_printf(out, "ztk_i_%s(arg_%s%s)", maker, a->name, field->part ? field->part->getter : "");
}

static void put_value(bytes *out, const declared_point *point, const declared_field *field)
{
    const argument *a = field->argument;
    if (a->kind == ARGUMENT_UNDECLARED || (a->kind == ARGUMENT_CLASS && a->is_array)) {
        bytes_printf(out, "ZTK_I_HELD(held_%s)", field->name);
    } else if (a->is_array) {
        bytes_add(out, text_of(field->is_array ? "ztk_i_array(" : "ztk_i_characters("));
        put_extent(out, point, a);
        if (a->kind == ARGUMENT_POINTER || a->kind == ARGUMENT_C_STRING)
            bytes_add(out, text_of(", sizeof(void *)"));
        else if (field->is_array)
            bytes_printf(out, ", sizeof *arg_%s", a->name);
        bytes_add(out, text_of(")"));
    } else if (is_number(field)) {
        put_number(out, field);
    } else {
        bytes_printf(out, a->kind == ARGUMENT_CLASS ? "::ztk::detail::counted(held_%s)" : "ztk_i_c_string(arg_%s)",
                     field->name);
    }
}

void put_values(bytes *out, const provider *p, const declared_point *point, const backend *to)
{
    vec_each (const declared_field, field, &point->fields) {
        if (field->argument->kind == ARGUMENT_UNDECLARED)
            hold_undeclared(out, p, point, field->argument);
        else if (field->argument->kind == ARGUMENT_CLASS)
            hold_class(out, point, field, to);
    }
    bytes_add(out, text_of("    const ztk_value ztk_values[] = {\n"));
    vec_each (const declared_field, field, &point->fields) {
        bytes_add(out, text_of("        "));
        put_value(out, point, field);
        bytes_add(out, text_of(",\n"));
    }
    bytes_add(out, text_of("    };\n"));
}
