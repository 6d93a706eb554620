#include "tracegen/types.h"

#define PRIMITIVE_WORDS "signed unsigned short long int char"
#define TYPE_WORDS PRIMITIVE_WORDS " float double void bool _Bool wchar_t"
#define QUALIFIERS "const volatile restrict __restrict __restrict__ register typename & && _Nonnull _Nullable"

#define NUMBER(names, c_type, field) {names, c_type, ZTK_FIELD_##field, NULL, NULL}
#define WHOLE(getter) \
    (const type_part[]) \
    { \
        {"", getter}, {0} \
    }

static const type_part rectangle[] = {
    {"_x", ".x()"}, {"_y", ".y()"}, {"_width", ".width()"}, {"_height", ".height()"}, {0}};

/* What differs between systems is recorded at its widest. */
static const known_type known_types[] = {
    NUMBER("bool _Bool", "bool", BOOL),
    NUMBER("char", "char", I8),
    NUMBER("signed-char int8_t qint8", "int8_t", I8),
    NUMBER("unsigned-char uint8_t quint8 uchar char8_t", "uint8_t", U8),
    NUMBER("short int16_t qint16", "int16_t", I16),
    NUMBER("unsigned-short uint16_t quint16 ushort char16_t", "uint16_t", U16),
    NUMBER("int int32_t qint32", "int32_t", I32),
    NUMBER("wchar_t", "wchar_t", I32),
    NUMBER("unsigned-int uint32_t quint32 uint char32_t", "uint32_t", U32),
    NUMBER("long long-long int64_t qint64 qlonglong intmax_t intptr_t qintptr ptrdiff_t qptrdiff ssize_t qsizetype",
           "int64_t", I64),
    NUMBER("int_least8_t int_least16_t int_least32_t int_least64_t int_fast8_t int_fast16_t int_fast32_t int_fast64_t",
           "int64_t", I64),
    NUMBER("unsigned-long unsigned-long-long uint64_t quint64 qulonglong ulong uintmax_t size_t", "uint64_t", U64),
    NUMBER("uint_least8_t uint_least16_t uint_least32_t uint_least64_t uint_fast8_t uint_fast16_t uint_fast32_t "
           "uint_fast64_t",
           "uint64_t", U64),
    NUMBER("uintptr_t quintptr", "uint64_t", ADDRESS),
    NUMBER("float", "float", FLOAT),
    NUMBER("double qreal", "double", DOUBLE),
    NUMBER("long-double double-long", "long double", DOUBLE),
    {"string", "std::string", ZTK_FIELD_TEXT, "string", WHOLE("")},
    {"string_view", "std::string_view", ZTK_FIELD_TEXT, "string_view", WHOLE("")},
    {"QString", "QString", ZTK_FIELD_TEXT, "QtCore/QString", WHOLE(".toUtf8()")},
    {"QUrl", "QUrl", ZTK_FIELD_TEXT, "QtCore/QUrl", WHOLE(".toEncoded()")},
    {"QByteArray", "QByteArray", ZTK_FIELD_BYTES, "QtCore/QByteArray", WHOLE("")},
    {"QRect", "QRect", ZTK_FIELD_I32, "QtCore/QRect", rectangle},
    {"QRectF", "QRectF", ZTK_FIELD_DOUBLE, "QtCore/QRect", rectangle},
    {"QSize", "QSize", ZTK_FIELD_I32, "QtCore/QSize", rectangle + 2},
    {"QSizeF", "QSizeF", ZTK_FIELD_DOUBLE, "QtCore/QSize", rectangle + 2},
};

static unsigned count_of(token_span type, const char *words)
{
    unsigned count = 0;
    for (const token *t = type.first; t < type.end; t++)
        count += token_is_any(t, words);
    return count;
}

/* An integer's words may come in any order, and some may be left out. */
static void format_key(bytes *key, token_span type)
{
    static const char *const by_longs[] = {"int", "long", "long-long"};
    if (count_of(type, PRIMITIVE_WORDS) != type.end - type.first || count_of(type, "long") > 2) {
        for (const token *t = type.first; t < type.end; t++)
            bytes_printf(key, "%s%.*s", t > type.first ? "-" : "", SPELT(t->text));
        return;
    }
    bool is_char = count_of(type, "char") > 0;
    bytes_add(key, text_of(count_of(type, "unsigned") ? "unsigned-" : ""));
    bytes_add(key, text_of(is_char && count_of(type, "signed") ? "signed-" : ""));
    const char *size = count_of(type, "short") ? "short" : by_longs[count_of(type, "long")];
    bytes_add(key, text_of(is_char ? "char" : size));
}

const known_type *known_type_of(token_span type)
{
    type.first += type.first < type.end && token_is(type.first, "::");
    bool standard = type.end - type.first > 2 && token_is(type.first, "std") && token_is(type.first + 1, "::");
    type.first += standard ? 2 : 0;
    /* A bare `string` is as likely to be a C program's own type. */
    if (type.first == type.end || (!standard && token_is(type.first, "string")))
        return NULL;
    bytes key = {0};
    format_key(&key, type);
    const known_type *found = NULL;
    for (size_t i = 0; i < COUNT_OF(known_types) && !found; i++) {
        if (token_is_any(&(token){.kind = TOKEN_NAME, .text = bytes_text(&key)}, known_types[i].names))
            found = &known_types[i];
    }
    ztk_bytes_free(&key);
    return found;
}

/* Within the parentheses of `int (*name)(int)` or `int (&name)[3]`. */
static void take_declarator(parameter *p, token_span inside)
{
    if (inside.first < inside.end && !p->is_function && token_is_any(inside.first, "* &") &&
        inside.end[-1].kind == TOKEN_NAME && !token_is_any(inside.end - 1, QUALIFIERS))
        p->name = inside.end - 1;
    p->is_function |= inside.first == inside.end || !token_is(inside.first, "&");
}

/* Returns the last token taken. */
static const token *take_bracket(parameter *p, const token *open)
{
    const token *close = closer_of(open, p->whole.end);
    token_span inside = {open + 1, close};
    if (token_is(open, "(")) {
        take_declarator(p, inside);
    } else if (inside.first == inside.end) {
        p->stars++;
    } else if (!token_is(inside.first, "[") && p->dimensions++ == 0) {
        p->length = inside;
        p->length.first += token_is(inside.first, "static");
    }
    return close < p->whole.end ? close : close - 1;
}

parameter split_parameter(token_span tokens)
{
    parameter p = {.whole = tokens};
    const token *last = NULL;
    long angles = 0;
    for (const token *t = tokens.first; t < p.whole.end; t++) {
        angles += token_is(t, "<") - token_is(t, ">") - 2 * token_is(t, ">>");
        if (angles > 0 || !token_is_any(t, "= __attribute__ ( [ * " QUALIFIERS)) {
            *vec_add(&p.base) = *(last = t);
        } else if (token_is(t, "=")) {
            p.whole.end = t;
        } else if (token_is(t, "__attribute__") && t + 1 < tokens.end) {
            t = closer_of(t + 1, tokens.end - 1);
        } else if (token_is_any(t, "( [")) {
            t = take_bracket(&p, t);
        } else if (token_is(t, "*")) {
            p.stars++;
        }
    }
    if (!p.name && !p.is_function && last && p.base.count > 1 && last->kind == TOKEN_NAME &&
        !token_is_any(last, TYPE_WORDS) &&
        !token_is_any(&p.base.items[p.base.count - 2], ":: struct union enum class")) {
        p.name = last;
        p.base.count--;
    }
    return p;
}

void format_type(bytes *out, token_span type)
{
    for (const token *t = type.first; t < type.end; t++) {
        bool after_word = t > type.first && (t[-1].kind == TOKEN_NAME || t[-1].kind == TOKEN_NUMBER);
        if ((after_word && (t->kind != TOKEN_PUNCTUATION || token_is_any(t, "* &"))) ||
            (t > type.first && token_is(t - 1, ",")))
            bytes_add(out, text_of(" "));
        bytes_add(out, t->text);
    }
}
