/* A tracepoint's arguments, and the fields that they are recorded as. */
#include "tracegen/provider.h"

#include "format/tracepoint.h"
#include "tracegen/constant.h"

enum { ARRAY_LIMIT = 65535, FIELD_LINES_BYTES = ZTK_I_FIELD_LIMIT * (NAME_LIMIT + 32) };

static const char *kept_type(workspace *w, token_span type)
{
    bytes spelt = {0};
    format_type(&spelt, type);
    const char *kept = arena_copy(&w->texts, bytes_text(&spelt)).data;
    ztk_bytes_free(&spelt);
    return kept;
}

static enumeration *enumeration_named(workspace *w, const provider *p, token_span type)
{
    type.first += token_is(type.first, "enum");
    type.first += type.first < type.end && token_is(type.first, "::");
    uint32_t id = ztk_intern_find(&p->enumeration_names, text_of(kept_type(w, type)));
    return id > 0 ? &p->enumerations.items[id - 1] : NULL;
}

static void classify(workspace *w, const provider *p, const parameter *given, argument *a)
{
    token_span base = span_of(&given->base);
    place type_at = base.first->at;
    enumeration *named = enumeration_named(w, p, base);
    a->type = kept_type(w, base);
    a->known = known_type_of(base);
    if (given->is_function) {
        a->kind = ARGUMENT_FUNCTION;
        a->type = kept_type(w, (token_span){given->whole.first, given->name});
        a->type_after = kept_type(w, (token_span){given->name + 1, given->whole.end});
    } else if (given->stars > 0) {
        a->kind = given->stars == 1 && strcmp(a->type, "char") == 0 ? ARGUMENT_C_STRING : ARGUMENT_POINTER;
    } else if (named) {
        a->kind = ARGUMENT_NAMED;
        a->named = named;
        named->used = true;
    } else if (a->known) {
        a->kind = a->known->header ? ARGUMENT_CLASS : ARGUMENT_NUMBER;
    } else if (strcmp(a->type, "void") == 0) {
        error_at(w, type_at, "an argument cannot be void");
    } else {
        a->kind = ARGUMENT_UNDECLARED;
        warning_at(w, type_at,
                   "the type %s is not declared: %s is recorded as a number if it converts to one, else through a "
                   "conversion of yours, else as omitted; the prefix must make it known to the compiler",
                   a->type, a->name);
    }
}

static void take_length(workspace *w, const parameter *given, argument *a)
{
    token_span length = given->length;
    a->is_array = given->dimensions > 0 && !given->is_function;
    if (!a->is_array)
        return;
    constant count = evaluate(length, &(constant_rules){.all_wide = true});
    if (given->dimensions > 1)
        error_at(w, length.first->at, "an array may have only one dimension");
    else if (length.end - length.first == 1 && length.first->kind == TOKEN_NAME)
        a->length = arena_copy(&w->texts, length.first->text).data;
    else if (count.known && count.bits >= 1 && count.bits <= ARRAY_LIMIT)
        a->fixed_count = (uint32_t)count.bits;
    else
        error_at(w, length.first->at, "a length must be a number from 1 to %d, or another argument", ARRAY_LIMIT);
}

/* Outside a template's arguments, a type is words and scopes; and of its words only one is not the language's. */
static const token *stray_token(const parameter *given)
{
    for (const token *t = given->whole.first; t < given->whole.end; t++) {
        if (t->kind == TOKEN_STRING || t->kind == TOKEN_CHARACTER || token_is_any(t, "; { }"))
            return t;
    }
    bool named = false;
    bool primitive = false;
    long angles = 0;
    vec_each (const token, t, &given->base) {
        angles += token_is(t, "<") - token_is(t, ">") - 2 * token_is(t, ">>");
        if (angles != 0 || token_is_any(t, "> >> struct union enum class"))
            continue;
        bool is_primitive = token_is_any(t, "signed unsigned short long int char float double __int128 _Complex");
        if (!token_is(t, "::") && (t->kind != TOKEN_NAME || named || (primitive && !is_primitive)))
            return t;
        primitive |= is_primitive;
        named = !is_primitive && !token_is(t, "::");
    }
    return angles != 0 ? given->whole.end - 1 : NULL;
}

static void take_argument(workspace *w, const provider *p, token_span tokens, declared_point *point, place *length_at)
{
    parameter given = split_parameter(tokens);
    const token *stray = stray_token(&given);
    if (stray) {
        error_at(w, stray->at, "\"%.*s\" cannot stand here; arguments are \"type name\", parted by commas",
                 (int)min_u64(stray->text.size, NAME_LIMIT), stray->text.data);
    } else if (!given.name || given.base.count == 0) {
        error_at(w, tokens.first->at, "an argument needs a type and a name");
    } else {
        argument a = {.name = checked_name(w, given.name), .at = given.name->at};
        classify(w, p, &given, &a);
        take_length(w, &given, &a);
        *length_at = a.length ? given.length.first->at : a.at;
        bool typed = a.kind == ARGUMENT_UNDECLARED || a.kind == ARGUMENT_FUNCTION || a.is_array;
        bool cpp_type = strpbrk(a.type, ":<&") || (a.type_after && strpbrk(a.type_after, ":<&"));
        point->needs_cpp |= a.kind == ARGUMENT_CLASS || (typed && cpp_type && a.kind != ARGUMENT_POINTER);
        *vec_add(&point->arguments) = a;
    }
    vec_free(&given.base);
}

static void check_length(workspace *w, const declared_point *point, const argument *array, place at)
{
    vec_each (const argument, a, &point->arguments) {
        if (strcmp(a->name, array->length) != 0)
            continue;
        bool is_integer =
            a->kind == ARGUMENT_UNDECLARED ||
            (a->kind == ARGUMENT_NUMBER && a->known->field != ZTK_FIELD_FLOAT && a->known->field != ZTK_FIELD_DOUBLE);
        if (!is_integer || a->is_array)
            error_at(w, at, "the length %s is not an integer", a->name);
        return;
    }
    error_at(w, at, "the length %s is not an argument of %s", array->length, point->name);
}

static declared_field field_of(const argument *a)
{
    declared_field field = {a->name, a, NULL, ZTK_FIELD_TEXT, a->is_array};
    if (a->kind == ARGUMENT_NAMED)
        field.type = a->named->type;
    else if (a->kind == ARGUMENT_POINTER || a->kind == ARGUMENT_FUNCTION)
        field.type = ZTK_FIELD_ADDRESS;
    else if (a->kind == ARGUMENT_NUMBER && a->is_array && strcmp(a->type, "char") == 0)
        field.is_array = false;
    else if (a->known && a->kind != ARGUMENT_C_STRING && !(a->is_array && a->known->field == ZTK_FIELD_BYTES))
        field.type = a->known->field;
    return field;
}

static void add_field(workspace *w, declared_point *point, declared_field field)
{
    for (uint32_t i = 0; i < point->fields.count; i++) {
        if (strcmp(point->fields.items[i].name, field.name) == 0) {
            error_at(w, field.argument->at, "%s already has a field named %s", point->name, field.name);
            return;
        }
    }
    *vec_add(&point->fields) = field;
}

static void add_fields(workspace *w, declared_point *point)
{
    size_t schema_bytes = FIELD_LINES_BYTES;
    vec_each (const argument, a, &point->arguments) {
        declared_field field = field_of(a);
        schema_bytes += a->named ? a->named->schema_bytes : 0;
        if (!a->known || a->kind != ARGUMENT_CLASS) {
            add_field(w, point, field);
            continue;
        }
        for (field.part = a->known->parts; field.part->getter; field.part++) {
            field.name = keep_printf(w, "%s%s", a->name, field.part->suffix).data;
            add_field(w, point, field);
        }
    }
    if (point->fields.count > ZTK_I_FIELD_LIMIT)
        error_at(w, point->at, "%s has more than %d fields", point->name, ZTK_I_FIELD_LIMIT);
    if (schema_bytes > (size_t)SCHEMA_PIECE_BYTES * SCHEMA_LIMIT_PIECES)
        error_at(w, point->at, "the enumerations of %s have too many values between them", point->name);
}

void parse_arguments(workspace *w, provider *p, token_span list, declared_point *point)
{
    if (list.end - list.first == 1 && token_is(list.first, "void"))
        return;
    uint32_t errors = w->errors;
    place length_at[ZTK_I_FIELD_LIMIT + 1] = {0};
    while (list.first < list.end && point->arguments.count < COUNT_OF(length_at)) {
        token_span tokens = take_until_comma(&list, true);
        if (tokens.first < tokens.end)
            take_argument(w, p, tokens, point, &length_at[point->arguments.count]);
    }
    /* An argument that could not be read may have been the length. */
    bool all_read = w->errors == errors;
    vec_each (const argument, a, &point->arguments) {
        if (a->length && all_read)
            check_length(w, point, a, length_at[a - point->arguments.items]);
    }
    add_fields(w, point);
}
