/* The bodies of ENUM and FLAGS. */
#include "tracegen/provider.h"

#include "format/intern.h"
#include "tracegen/constant.h"

enum { LABEL_LIMIT = 4096, SCHEMA_LINE_BYTES = 37 };

typedef struct {
    constant first, last;
    place at;
} label_values;

typedef struct {
    workspace *w;
    enumeration *out;
    bool lenient;
    intern_table names; /* an id is one more than a place in `values` and among the labels */
    VEC(label_values) values;
    constant next;
} label_parser;

static constant earlier_value(void *context, text name)
{
    const label_parser *in = context;
    uint32_t id = ztk_intern_find(&in->names, name);
    return id > 0 && id <= in->values.count ? in->values.items[id - 1].first : (constant){0};
}

static constant value_of(label_parser *in, token_span expression, place near)
{
    constant value = evaluate(expression, &(constant_rules){earlier_value, in, true});
    if (!value.known)
        error_at(in->w, expression.first < expression.end ? expression.first->at : near,
                 "expected a whole number of up to 64 bits, or an expression of numbers and earlier names");
    return value;
}

static void check_unique(label_parser *in, const char *name, label_values added)
{
    for (uint32_t i = 0; i < in->values.count; i++) {
        const label_values *old = &in->values.items[i];
        if (!old->first.known || is_below(added.last, old->first) || is_below(old->last, added.first))
            continue;
        const char *relation = "has the same value as";
        if (added.first.bits != added.last.bits)
            relation = "overlaps";
        else if (old->first.bits != old->last.bits)
            relation = "lies inside the range";
        remark_on(in->w, added.at, !in->lenient, "%s %s %s, on line %u; values must be unique%s", name, relation,
                  in->out->labels.items[i].name, line_of(old->at), in->lenient ? "" : " (--lenient allows it)");
        return;
    }
}

static void add_label(label_parser *in, const token *name, label_values added)
{
    const char *kept = checked_name(in->w, name);
    uint32_t id = ztk_intern(&in->names, name->text);
    in->next = constant_after(added.last);
    added.first.known &= added.last.known;
    if (id <= in->values.count) {
        /* Qt's own tool gives a range the name of the value that it begins with. */
        remark_on(in->w, name->at, !in->lenient, "the name %s is already used, on line %u", kept,
                  line_of(in->values.items[id - 1].at));
        ztk_intern(&in->names, keep_printf(in->w, "%u", in->values.count));
    } else if (added.first.known) {
        check_unique(in, kept, added);
    }
    *vec_add(&in->values) = added;
    *vec_add(&in->out->labels) = (ztk_label){kept, added.first.bits, added.last.bits};
    in->out->schema_bytes += SCHEMA_LINE_BYTES + name->text.size;
}

static void take_range(label_parser *in, token_span item)
{
    const token *dots = item.first;
    while (dots < item.end && !token_is(dots, "..."))
        dots++;
    const token *name = item.first + 2;
    if (dots == item.end || dots < name + 2 || name->kind != TOKEN_NAME || !token_is(name + 1, ",") ||
        !token_is(item.end - 1, ")")) {
        error_at(in->w, item.first->at, "expected RANGE(name, first ... last)");
        return;
    }
    label_values range = {value_of(in, (token_span){name + 2, dots}, dots->at),
                          value_of(in, (token_span){dots + 1, item.end - 1}, dots->at), item.first->at};
    if (in->out->type == ZTK_FIELD_FLAGS)
        error_at(in->w, item.first->at, "FLAGS cannot have a RANGE");
    else if (range.first.known && range.last.known && is_below(range.last, range.first))
        error_at(in->w, item.first->at, "the range %.*s ends before it begins", SPELT(name->text));
    else
        add_label(in, name, range);
}

static constant checked_flag(label_parser *in, const token *name, constant value)
{
    /* The top bit of an int. */
    if (value.known && is_negative(value) && (int64_t)value.bits >= INT32_MIN)
        value.bits = (uint32_t)value.bits;
    value.is_unsigned = true;
    if (value.known && (value.bits & (value.bits - 1)) != 0)
        remark_on(in->w, name->at, !in->lenient, "the flag %.*s is neither zero nor a power of two%s",
                  SPELT(name->text), in->lenient ? "" : " (--lenient allows it)");
    return value;
}

static void take_item(label_parser *in, token_span item)
{
    const token *name = item.first;
    bool has_more = name + 1 < item.end;
    if (token_is(name, "RANGE") && has_more && token_is(name + 1, "(")) {
        take_range(in, item);
        return;
    }
    if (name->kind != TOKEN_NAME || (has_more && !token_is(name + 1, "="))) {
        error_at(in->w, name[name->kind == TOKEN_NAME].at,
                 "expected Name, Name = value, or RANGE(name, first ... last)");
        return;
    }
    bool is_flag = in->out->type == ZTK_FIELD_FLAGS;
    constant value = has_more ? value_of(in, (token_span){name + 2, item.end}, name[1].at) : in->next;
    if (!has_more && is_flag)
        error_at(in->w, name->at, "the flag %.*s needs a value", SPELT(name->text));
    else if (!has_more && !value.known && in->values.count > 0 && in->values.items[in->values.count - 1].last.known)
        error_at(in->w, name->at, "the value of %.*s does not fit in 64 bits", SPELT(name->text));
    value.known &= has_more || !is_flag;
    value = is_flag ? checked_flag(in, name, value) : value;
    add_label(in, name, (label_values){value, value, name->at});
}

/* A new line parts items as a comma does, unless the one before it is not whole. */
static token_span next_item(token_span *rest)
{
    const token *end = rest->first;
    for (; end < rest->end && !token_is(end, ","); end++) {
        if (end > rest->first && end->starts_line && end->kind == TOKEN_NAME &&
            (end[-1].kind != TOKEN_PUNCTUATION || token_is(end - 1, ")")))
            break;
        if (token_is(end, "("))
            end = closer_of(end, rest->end - 1);
    }
    token_span item = {rest->first, end};
    rest->first = end + (end < rest->end && token_is(end, ","));
    return item;
}

static void choose_sign(label_parser *in)
{
    bool negative = false;
    bool huge = false;
    vec_each (const label_values, each, &in->values) {
        negative |= each->first.known && is_negative(each->first);
        huge |= each->first.known && !is_negative(each->last) && each->last.bits >> 63;
    }
    if (negative && huge)
        error_at(in->w, in->out->at, "no type of 64 bits holds all these values");
    if (huge && in->out->type == ZTK_FIELD_ENUM)
        in->out->type = ZTK_FIELD_UNSIGNED_ENUM;
}

void parse_enumeration(workspace *w, token_span body, bool lenient, enumeration *out)
{
    label_parser in = {.w = w, .out = out, .lenient = lenient, .next = {.known = true}};
    uint32_t errors = w->errors;
    while (body.first < body.end && in.values.count < LABEL_LIMIT) {
        token_span item = next_item(&body);
        if (item.first < item.end)
            take_item(&in, item);
    }
    if (body.first < body.end)
        error_at(w, body.first->at, "there may be at most %d values", LABEL_LIMIT);
    if (in.values.count == 0 && w->errors == errors)
        error_at(w, out->at, "this has no values; only `zonetick scan` finds them in headers");
    choose_sign(&in);
    ztk_intern_free(&in.names);
    vec_free(&in.values);
}
