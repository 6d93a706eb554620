#include "tracegen/generate.h"

#include <inttypes.h>

const backend *const backends[BACKEND_COUNT] = {&native_backend, &lttng_backend, &ctf_backend, &etw_backend,
                                                &usdt_backend};

static const struct {
    ztk_field_type type;
    const char *name, *c_type;
} field_types[] = {
#define ROW(name, c_type) {ZTK_FIELD_##name, "ZTK_FIELD_" #name, c_type}
    ROW(I8, "int8_t"),      ROW(U8, "uint8_t"),    ROW(I16, "int16_t"),
    ROW(U16, "uint16_t"),   ROW(I32, "int32_t"),   ROW(U32, "uint32_t"),
    ROW(I64, "int64_t"),    ROW(U64, "uint64_t"),  ROW(BOOL, "uint8_t"),
    ROW(FLOAT, "float"),    ROW(DOUBLE, "double"), ROW(ADDRESS, "uint64_t"),
    ROW(ENUM, "int64_t"),   ROW(TEXT, "char"),     ROW(UNSIGNED_ENUM, "uint64_t"),
    ROW(FLAGS, "uint64_t"), ROW(BYTES, "uint8_t"),
#undef ROW
};

static size_t row_of(ztk_field_type type)
{
    size_t row = 0;
    while (row + 1 < COUNT_OF(field_types) && field_types[row].type != type)
        row++;
    return row;
}

const char *c_type_of(ztk_field_type type)
{
    return field_types[row_of(type)].c_type;
}

static void put(bytes *out, const char *code)
{
    bytes_add(out, text_of(code));
}

static void put_string_literal(bytes *out, const char *string)
{
    put(out, "\"");
    for (const uint8_t *at = (const uint8_t *)string; *at; at++)
        bytes_printf(out, *at < ' ' || *at > '~' || strchr("\"\\?", *at) ? "\\%03o" : "%c", *at);
    put(out, "\"");
}

void put_label_value(bytes *out, const enumeration *of, uint64_t bits)
{
    if (of->type != ZTK_FIELD_ENUM)
        bytes_printf(out, of->type == ZTK_FIELD_FLAGS ? "UINT64_C(0x%" PRIx64 ")" : "UINT64_C(%" PRIu64 ")", bits);
    else if ((int64_t)bits == INT64_MIN)
        put(out, "INT64_MIN");
    else
        bytes_printf(out, "INT64_C(%" PRId64 ")", (int64_t)bits);
}

/* ---- For every file ---- */

static void put_parameters(bytes *out, const declared_point *point, parameter_use use)
{
    put(out, use == FOR_CALLER ? "(int ztk_tag" : "(");
    vec_each (const argument, a, &point->arguments) {
        put(out, use == FOR_CALLER || a > point->arguments.items ? ", " : "");
        put_parameter(out, a, use);
    }
    put(out, use == FOR_FUNCTION && point->arguments.count == 0 ? "void)" : ")");
}

static void put_function_head(bytes *out, const provider *p, const declared_point *point)
{
    bytes_printf(out, "void ztk_emit_%s_%s", p->name, point->name);
    put_parameters(out, point, FOR_FUNCTION);
}

static void put_names(bytes *out, const declared_point *point, const char *before)
{
    vec_each (const argument, a, &point->arguments)
        bytes_printf(out, ", %sarg_%s", before, a->name);
}

/* C has no closures, so ZTK_TRACE_EXIT keeps the arguments in a struct. */
static void put_exit_for_c(bytes *out, const declared_point *point)
{
    const char *name = point->name;
    bytes_printf(out, "#ifndef __cplusplus\nstruct ztk_i_keep_%s {\n    int ztk_i_kept;\n", name);
    vec_each (const argument, a, &point->arguments) {
        put(out, "    ");
        put_parameter(out, a, FOR_CALLER);
        put(out, ";\n");
    }
    bytes_printf(out, "};\nZTK_I_PART struct ztk_i_keep_%s ztk_i_keep_%s", name, name);
    put_parameters(out, point, FOR_CALLER);
    bytes_printf(out, "\n{\n    (void)ztk_tag;\n    return (struct ztk_i_keep_%s){1", name);
    put_names(out, point, "");
    bytes_printf(out,
                 "};\n}\nZTK_I_PART void ztk_i_leave_%s(const struct ztk_i_keep_%s *ztk_kept)\n{\n"
                 "    if (ztk_kept->ztk_i_kept && ztk_i_enabled_%s())\n        ztk_i_fire_%s(0",
                 name, name, name, name);
    put_names(out, point, "ztk_kept->");
    put(out, ");\n}\n");
    if (point->role == ZTK_I_EXIT && point->arguments.count == 0)
        bytes_printf(out,
                     "ZTK_I_PART void ztk_i_end_%s(const char *ztk_scope)\n{\n    (void)ztk_scope;\n"
                     "    if (ztk_i_enabled_%s())\n        ztk_i_fire_%s(0);\n}\n",
                     point->zone, name, name);
    put(out, "#endif\n");
}

static void put_heading(bytes *out, const declared_point *point)
{
    put(out, "\n/* ");
    /* Nothing in it may open or close a comment. */
    for (const char *at = point->declaration; *at; at++)
        bytes_printf(out, *at == '/' ? " %c " : "%c", *at);
    put(out, " */\n");
}

static void put_calls(bytes *out, const provider *p, const declared_point *point, const backend *to)
{
    put_heading(out, point);
    bytes_printf(out, "ZTK_I_PART bool ztk_i_enabled_%s(void)\n{\n    return ", point->name);
    to->test(out, p, point);
    put(out, point->needs_cpp ? ";\n}\n#ifdef __cplusplus\nZTK_I_EXTERN " : ";\n}\nZTK_I_EXTERN ");
    put_function_head(out, p, point);
    bytes_printf(out, ";\nZTK_I_PART void ztk_i_fire_%s", point->name);
    put_parameters(out, point, FOR_CALLER);
    bytes_printf(out, "\n{\n    (void)ztk_tag;\n    ztk_emit_%s_%s(", p->name, point->name);
    vec_each (const argument, a, &point->arguments) {
        put(out, a > point->arguments.items ? ", " : "");
        put_passed(out, a);
    }
    put(out, ");\n}\n");
    if (point->needs_cpp)
        put(out, "#endif\n");
    else
        put_exit_for_c(out, point);
}

static void put_tags(bytes *out, const provider *p)
{
    put(out, "\nenum {\n");
    vec_each (const declared_point, point, &p->points) {
        if (point->role == ZTK_I_ENTRY && !ztk_intern_find(&p->point_names, text_of(point->zone)))
            bytes_printf(out, "    ztk_i_tag_%s = %td,\n", point->zone, point - p->points.items);
        bytes_printf(out, "    ztk_i_tag_%s = %td,\n", point->name, point - p->points.items);
    }
    put(out, "};\n");
}

static bool is_named_as_in_qt(const char *type)
{
    return type[0] == 'Q' && ((type[1] >= 'A' && type[1] <= 'Z') || strncmp(type, "Qt::", strlen("Qt::")) == 0);
}

static void put_class_headers(bytes *out, const provider *p)
{
    bytes lines = {0};
    bytes line = {0};
    bool counts_on_qt = false;
    vec_each (const declared_point, point, &p->points) {
        vec_each (const argument, a, &point->arguments) {
            counts_on_qt |= a->kind == ARGUMENT_UNDECLARED && is_named_as_in_qt(a->type);
            if (a->kind != ARGUMENT_CLASS)
                continue;
            line.size = 0;
            bytes_printf(&line, "#include <%s>\n", a->known->header);
            if (!strstr(bytes_c_string(&lines), bytes_c_string(&line)))
                bytes_add(&lines, bytes_text(&line));
        }
    }
    /* Qt's generator includes these unasked, so its providers use what they declare, such as QPoint, with no prefix. */
    if (counts_on_qt)
        put(&lines, "#if __has_include(<QtCore/QUrl>)\n#include <QtCore/QByteArray>\n#include <QtCore/QRect>\n"
                    "#include <QtCore/QString>\n#include <QtCore/QUrl>\n#endif\n");
    if (lines.size > 0)
        bytes_printf(out, "#ifdef __cplusplus\n%s#endif\n", bytes_c_string(&lines));
    ztk_bytes_free(&lines);
    ztk_bytes_free(&line);
}

static bool holds(text code, const char *words)
{
    return memmem(code.data, code.size, words, strlen(words)) != NULL;
}

static void put_prefix(bytes *out, text prefix)
{
    for (; prefix.size > 0 && strchr(" \t\n", prefix.data[0]); prefix.size--)
        prefix.data++;
    while (prefix.size > 0 && strchr(" \t\n", prefix.data[prefix.size - 1]))
        prefix.size--;
    /* Qt's own providers count on this, which its generator includes for them. */
    if (holds(prefix, "QT_BEGIN_NAMESPACE") && !holds(prefix, "define QT_BEGIN_NAMESPACE"))
        put(out, "\n#if !defined(QT_BEGIN_NAMESPACE) && __has_include(<QtCore/qglobal.h>)\n#include "
                 "<QtCore/qglobal.h>\n#endif\n");
    put(out, "\n");
    bytes_add(out, prefix);
    put(out, "\n");
}

/* ---- For the one file ---- */

static void put_labels(bytes *out, const provider *p, const enumeration *each)
{
    bytes_printf(out, "\n/* %s */\nZTK_I_UNUSED static const ztk_label ztk_labels_%s_%td[] = {\n", each->name, p->name,
                 each - p->enumerations.items);
    vec_each (const ztk_label, label, &each->labels) {
        bytes_printf(out, "    {\"%s\"", label->name);
        for (int i = 0; i < 2; i++) {
            uint64_t bits = i == 0 ? label->first : label->last;
            bool negative = each->type == ZTK_FIELD_ENUM && bits >> 63;
            bytes_printf(out, negative ? ", 0 - UINT64_C(%" PRIu64 ")" : ", %" PRIu64 "U", negative ? 0 - bits : bits);
        }
        put(out, "},\n");
    }
    put(out, "};\n");
}

static void put_fields(bytes *out, const provider *p, const declared_point *point)
{
    put(out, "\n");
    vec_each (const argument, a, &point->arguments) {
        if (a->kind != ARGUMENT_UNDECLARED)
            continue;
        bytes_printf(out, "typedef %s ", a->type);
        put_type_alias(out, p, point, a);
        put(out, ";\n");
    }
    bytes_printf(out, "ZTK_I_UNUSED static const ztk_field ztk_fields_%s_%s[] = {\n", p->name, point->name);
    vec_each (const declared_field, field, &point->fields) {
        const argument *a = field->argument;
        bytes_printf(out, "    {\"%s\", ", field->name);
        if (a->kind == ARGUMENT_UNDECLARED) {
            put(out, "ZTK_I_TYPE_OF(");
            put_type_alias(out, p, point, a);
        }
        put(out, a->kind == ARGUMENT_UNDECLARED ? ")" : field_types[row_of(field->type)].name);
        bytes_printf(out, ", %d, %u, ", field->is_array, field->is_array ? a->fixed_count : 0);
        if (a->named)
            bytes_printf(out, "%u, ztk_labels_%s_%td},\n", a->named->labels.count, p->name,
                         a->named - p->enumerations.items);
        else
            put(out, "0, ZTK_I_NULL},\n");
    }
    put(out, "};\n");
}

void declare_points(bytes *out, const provider *p)
{
    bytes_printf(out, "ZTK_I_EXTERN ztk_tracepoint ztk_points_%s[%u];\n", p->name, p->points.count);
}

void define_points(bytes *out, const provider *p)
{
    static const char *const roles[] = {"ZTK_I_ALONE", "ZTK_I_ENTRY", "ZTK_I_EXIT"};
    const char *name = p->name;
    bytes_printf(out, "\nstatic const char ztk_file_%s[] = ", name);
    put_string_literal(out, p->file->path);
    put(out, ";\n");
    vec_each (const declared_point, point, &p->points) {
        if (point->role == ZTK_I_ENTRY)
            bytes_printf(out,
                         "static ztk_site ztk_i_zone_%s_%s = {0, %u, 0, \"%s\", \"%s\", ztk_file_%s, ZTK_I_NULL};\n",
                         name, point->zone, line_of(point->at), point->zone, name, name);
    }
    bytes_printf(out, "\nztk_tracepoint ztk_points_%s[%u] = {\n", name, p->points.count);
    vec_each (const declared_point, point, &p->points) {
        bytes_printf(out, "    {0, 0, 0, %u, \"%s\", \"%s\", ztk_file_%s, ", line_of(point->at), name, point->name,
                     name);
        if (point->fields.count > 0)
            bytes_printf(out, "ztk_fields_%s_%s, %u, %s, ", name, point->name, point->fields.count, roles[point->role]);
        else
            bytes_printf(out, "ZTK_I_NULL, 0, %s, ", roles[point->role]);
        if (point->partner)
            bytes_printf(out, "&ztk_points_%s[ztk_i_tag_%s], &ztk_i_zone_%s_%s},\n", name, point->partner->name, name,
                         point->zone);
        else
            put(out, "ZTK_I_NULL, ZTK_I_NULL},\n");
    }
    put(out, "};\n");
}

void put_write_call(bytes *out, const provider *p, const declared_point *point, const char *function)
{
    bytes_printf(out, "    %s(&ztk_points_%s[ztk_i_tag_%s], %s);\n", function, p->name, point->name,
                 point->fields.count > 0 ? "ztk_values" : "ZTK_I_NULL");
}

static void put_definitions(bytes *out, const provider *p, const backend *to)
{
    bytes_printf(out,
                 "\n#if ZTK_ENABLED && defined(ZTK_TRACE_DEFINE) && !defined(ZTK_PROVIDER_%s_DEFINED)\n"
                 "#define ZTK_PROVIDER_%s_DEFINED\n\n#include <zonetick/detail/trace_values.h>\n",
                 p->name, p->name);
    vec_each (const declared_point, point, &p->points) {
        if (point->needs_cpp) {
            bytes_printf(out,
                         "#ifndef __cplusplus\n#error \"%s takes types of C++: define ZTK_TRACE_DEFINE in a C++ "
                         "file\"\n#endif\n",
                         point->name);
            break;
        }
    }
    vec_each (const enumeration, each, &p->enumerations) {
        if (each->used)
            put_labels(out, p, each);
    }
    vec_each (const declared_point, point, &p->points) {
        if (point->fields.count > 0)
            put_fields(out, p, point);
    }
    to->define(out, p);
    vec_each (const declared_point, point, &p->points) {
        put(out, "\n");
        put_function_head(out, p, point);
        put(out, "\n{\n");
        if (point->fields.count > 0)
            put_values(out, p, point, to);
        to->write(out, p, point);
        put(out, "}\n");
    }
    put(out, "\n#endif\n");
}

void generate_header(bytes *out, const provider *p, const backend *to)
{
    bytes_printf(out,
                 GENERATED_HEADER_MARK
                 ": the provider %s, for the %s back end. Do not edit.\n"
                 " * Exactly one source file defines ZTK_TRACE_DEFINE before it includes this. */\n"
                 "/* NOLINTBEGIN */\n#ifndef ZTK_PROVIDER_%s_H\n#define ZTK_PROVIDER_%s_H\n\n"
                 "#include <zonetick.h>\n",
                 p->name, to->name, p->name, p->name);
    vec_each (const text, prefix, &p->prefixes)
        put_prefix(out, *prefix);
    if (p->points.count > 0) {
        put(out, "\n#if ZTK_ENABLED\n\n#include <zonetick/detail/trace_calls.h>\n");
        put_class_headers(out, p);
        put_tags(out, p);
        put(out, "\n");
        to->declare(out, p);
        vec_each (const declared_point, point, &p->points)
            put_calls(out, p, point, to);
        put(out, "\n#endif\n");
    }
    put(out, "\n#endif\n");
    if (p->points.count > 0)
        put_definitions(out, p, to);
    put(out, "/* NOLINTEND */\n");
}
