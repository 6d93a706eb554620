#include "tracegen/enum_finder.h"

#include "tracegen/types.h"

/* ---- Constants ---- */

/* One that is given two values, as in the branches of an #if, has none. */
static void add_constant(enum_finder *f, text path, text name, constant value)
{
    uint32_t id = ztk_intern(&f->constant_names, keep_printf(f->pp.w, "%.*s%.*s", SPELT(path), SPELT(name)));
    if (id > f->constants.count)
        *vec_add(&f->constants) = value;
    f->constants.items[id - 1].known &= value.known && f->constants.items[id - 1].bits == value.bits;
}

static constant look_up(void *context, text name)
{
    const enum_finder *f = context;
    bool global = name.size > 2 && name.data[0] == ':';
    text path = {bytes_text(&f->scopes.path).data, global ? 0 : f->scopes.path.size};
    name = global ? (text){name.data + 2, name.size - 2} : name;
    bytes whole = {0};
    uint32_t id = 0;
    for (size_t size = path.size + 1; id == 0 && size-- > 0;) {
        if (size > 0 && path.data[size - 1] != ':')
            continue;
        whole.size = 0;
        bytes_printf(&whole, "%.*s%.*s", (int)size, path.data, SPELT(name));
        id = ztk_intern_find(&f->constant_names, bytes_text(&whole));
    }
    ztk_bytes_free(&whole);
    return id > 0 ? f->constants.items[id - 1] : (constant){0};
}

static constant value_of(enum_finder *f, token_span expression)
{
    return evaluate(expression, &(constant_rules){look_up, f, false});
}

/* static constexpr unsigned Base = 100; */
static void take_constant(enum_finder *f, token_span statement)
{
    const token *equals = statement.first;
    const token *type = NULL;
    for (; equals < statement.end && !token_is(equals, "="); equals++)
        type = token_is_any(equals, "const constexpr") || (type && token_is_any(equals, "static inline")) ? equals + 1
                                                                                                          : type;
    if (!type || equals == statement.end || equals - type < 2)
        return;
    const known_type *known = known_type_of((token_span){type, equals - 1});
    if (!known && !token_is(type, "auto"))
        return;
    token_list expanded = {0};
    expand_macros(&f->pp, (token_span){equals + 1, statement.end}, &expanded);
    add_constant(f, bytes_text(&f->scopes.path), equals[-1].text, constant_as(value_of(f, span_of(&expanded)), known));
    vec_free(&expanded);
}

/* ---- Types ---- */

static void add_type(enum_finder *f, const token *name)
{
    if (name->kind == TOKEN_NAME && innermost_scope(&f->scopes).kind != SCOPE_OTHER)
        ztk_intern(&f->types, keep_printf(f->pp.w, "%s%.*s", bytes_c_string(&f->scopes.path), SPELT(name->text)));
}

/* A typedef, an alias, or a class that is only declared. */
static void take_type(enum_finder *f, token_span all)
{
    for (const token *t = all.first; all.end - t > 1 && !token_is(t, "friend"); t++) {
        if (token_is(t, "typedef")) {
            parameter declared = split_parameter((token_span){t + 1, all.end});
            add_type(f, declared.name ? declared.name : all.end - 1);
            vec_free(&declared.base);
            return;
        }
        if (all.end - t == 2 ? token_is_any(t, "class struct union") : token_is(t, "using") && token_is(t + 2, "="))
            add_type(f, t + 1);
    }
}

/* ---- Enumerations ---- */

static void add_name(enum_finder *f, token_span name, uint32_t index)
{
    bytes whole = {0};
    bytes_add(&whole, bytes_text(&f->scopes.path));
    format_type(&whole, name);
    *vec_add(&f->names) = (enum_name){arena_copy(&f->pp.w->texts, bytes_text(&whole)), index};
    if (innermost_scope(&f->scopes).kind != SCOPE_OTHER)
        ztk_intern(&f->types, f->names.items[f->names.count - 1].name);
    ztk_bytes_free(&whole);
}

/* Where the head's last `enum` is, or NULL if it is not that of an enumeration. */
static const token *enum_keyword(token_span head)
{
    const token *keyword = NULL;
    for (const token *t = head.first; t < head.end; t++)
        keyword = token_is(t, "enum") ? t : keyword;
    if (!keyword)
        return NULL;
    /* A function that returns one, or takes one. */
    token_span name = name_in_head((token_span){keyword + 1, head.end});
    for (const token *t = name.end; t < head.end && name.first < name.end && !token_is(t, ":"); t++) {
        if (token_is_any(t, "( ) ="))
            return NULL;
    }
    return keyword;
}

/* `before` is the one before it, or NULL. Attributes may follow the name. */
static enumerator take_enumerator(enum_finder *f, token_span item, const enumerator *before, uint32_t *region)
{
    enumerator made = {item.first->text, item.first->at,
                       before ? constant_after(before->value) : (constant){.known = true}, false};
    const token *equals = item.first;
    bool one_region = true;
    for (; equals < item.end && !token_is(equals, "="); equals++)
        equals = token_is_any(equals, "( [") ? closer_of(equals, item.end - 1) : equals;
    for (const token *t = item.first; t < item.end; t++)
        one_region &= t->region == item.first->region;
    if (equals < item.end)
        made.value = value_of(f, (token_span){equals + 1, item.end});
    made.after_doubt = !one_region || (equals == item.end && before &&
                                       (before->after_doubt || !region_within(&f->pp, item.first->region, *region)));
    /* A name and parentheses is a list that some macro would have given. */
    made.value.known &= !made.after_doubt && item.first->kind == TOKEN_NAME &&
                        !(item.first + 1 < item.end && token_is(item.first + 1, "("));
    *region = item.first->region;
    return made;
}

static void take_enum(enum_finder *f, place end)
{
    token_span head = span_of(&f->scopes.head);
    const token *keyword = enum_keyword(head);
    if (!keyword)
        return;
    bool scoped = keyword + 1 < head.end && token_is_any(keyword + 1, "class struct");
    token_span name = name_in_head((token_span){keyword + 1 + scoped, head.end});
    const token *colon = name.end;
    while (colon < head.end && !token_is(colon, ":"))
        colon++;
    const known_type *stored = colon < head.end ? known_type_of((token_span){colon + 1, head.end}) : NULL;
    size_t outer_size = f->scopes.path.size;
    if (name.first < name.end) {
        add_name(f, name, f->enums.count);
        format_type(&f->scopes.path, name);
        bytes_add(&f->scopes.path, text_of("::"));
    }
    found_enum made = {.at = f->body.count > 0 ? keyword->at : end};
    uint32_t region = 0;
    for (token_span rest = span_of(&f->body); rest.first < rest.end;) {
        token_span item = take_until_comma(&rest, false);
        if (item.first == item.end)
            continue;
        enumerator member =
            take_enumerator(f, item, made.members.count ? &made.members.items[made.members.count - 1] : NULL, &region);
        member.value = constant_as(member.value, stored);
        *vec_add(&made.members) = member;
        add_constant(f, bytes_text(&f->scopes.path), member.name, member.value);
        if (!scoped)
            add_constant(f, (text){bytes_text(&f->scopes.path).data, outer_size}, member.name, member.value);
    }
    *vec_add(&f->enums) = made;
    f->scopes.path.size = outer_size;
    f->after_typedef = keyword > head.first && token_is(keyword - 1, "typedef");
}

/* ---- Other names for them ---- */

bool name_ends_in(text whole, text end)
{
    size_t before = whole.size - end.size;
    return whole.size >= end.size && text_equal((text){whole.data + before, end.size}, end) &&
           (before == 0 || whole.data[before - 1] == ':');
}

/* Of the enumerations that go by that name, the last is the nearest. */
static void add_alias(enum_finder *f, const token *alias, token_span of)
{
    of.first += of.first < of.end && token_is(of.first, "enum");
    if (of.end - of.first > 3 && token_is(of.first, "QFlags"))
        of = (token_span){of.first + 2, of.end - 1};
    bytes name = {0};
    format_type(&name, of);
    for (uint32_t i = f->names.count; name.size > 0 && i-- > 0;) {
        if (name_ends_in(f->names.items[i].name, bytes_text(&name))) {
            add_name(f, (token_span){alias, alias + 1}, f->names.items[i].index);
            break;
        }
    }
    ztk_bytes_free(&name);
}

static void take_statement(enum_finder *f, token_span all)
{
    for (const token *t = all.first; all.end - t > 2; t++) {
        if (token_is(t, "typedef"))
            add_alias(f, all.end - 1, (token_span){t + 1, all.end - 1});
        else if (token_is(t, "using") && token_is(t + 2, "="))
            add_alias(f, t + 1, (token_span){t + 3, all.end});
    }
    token_span name = name_in_head(take_until_comma(&(token_span){all.first, all.end}, false));
    if (f->after_typedef && name.first < name.end)
        add_name(f, name, f->enums.count - 1);
    f->after_typedef = false;
    take_type(f, all);
    if (innermost_scope(&f->scopes).kind != SCOPE_OTHER)
        take_constant(f, all);
}

/* Q_DECLARE_FLAGS(Options, Option), which needs no semicolon, at the end of the head. */
static void take_qt_flags(enum_finder *f, token_span head)
{
    enum { LONGEST_CALL = 16 };
    for (const token *t = head.end - min_u64((uint64_t)(head.end - head.first), LONGEST_CALL); head.end - t > 4; t++) {
        if (token_is(t, "Q_DECLARE_FLAGS") && token_is(t + 3, ",") && closer_of(t + 1, head.end) == head.end)
            add_alias(f, t + 2, (token_span){t + 4, head.end});
    }
}

/* ---- Reading ---- */

/* A line's macros are replaced as soon as its parentheses close, since a list's own macro may be undefined next. */
static void expand_body(enum_finder *f)
{
    expand_macros(&f->pp, span_of(&f->unexpanded), &f->body);
    f->unexpanded.count = 0;
}

static void take_in_body(enum_finder *f, const token *t, bool ends_line)
{
    f->body_depth += token_is_any(t, "{ (") - token_is_any(t, "} )");
    if (f->body_depth > 0)
        *vec_add(&f->unexpanded) = *t;
    if (f->body_depth == 0 || (f->body_depth == 1 && ends_line))
        expand_body(f);
    if (f->body_depth == 0) {
        take_enum(f, t->at);
        f->scopes.head.count = f->body.count = 0;
    }
}

static void take_code(void *context, token_span code)
{
    enum_finder *f = context;
    for (const token *t = code.first; t < code.end; t++) {
        if (f->body_depth > 0) {
            take_in_body(f, t, t + 1 == code.end);
        } else if (token_is(t, "{") && enum_keyword(span_of(&f->scopes.head))) {
            f->body_depth = 1;
        } else {
            if (token_is(t, ";"))
                take_statement(f, span_of(&f->scopes.head));
            else if (token_is(t, ")"))
                take_qt_flags(f, span_of(&f->scopes.head));
            scopes_take(&f->scopes, t);
            scope inner = innermost_scope(&f->scopes);
            if (token_is(t, "{") && inner.kind == SCOPE_CLASS && inner.name.size > 0)
                ztk_intern(&f->types, (text){bytes_text(&f->scopes.path).data, f->scopes.path.size - strlen("::")});
        }
    }
}

void enum_finder_read(enum_finder *f, const source_file *file)
{
    f->pp.take = take_code;
    f->pp.context = f;
    preprocess(&f->pp, file);
    scopes_free(&f->scopes);
    f->body_depth = 0;
    f->body.count = f->unexpanded.count = 0;
}

static bool same_members(const found_enum *a, const found_enum *b)
{
    bool same = a->members.count == b->members.count;
    for (uint32_t i = 0; same && i < a->members.count; i++)
        same = text_equal(a->members.items[i].name, b->members.items[i].name) &&
               a->members.items[i].value.bits == b->members.items[i].value.bits;
    return same;
}

const found_enum *enum_named(const enum_finder *f, text name, const found_enum **other)
{
    const found_enum *found = NULL;
    *other = NULL;
    for (int exactly = 1; exactly >= 0 && !found; exactly--) {
        vec_each (const enum_name, each, &f->names) {
            const found_enum *candidate = &f->enums.items[each->index];
            if (exactly ? !text_equal(each->name, name) : !name_ends_in(each->name, name))
                continue;
            if (found && !same_members(found, candidate))
                *other = candidate;
            found = found ? found : candidate;
        }
    }
    return found;
}

void enum_finder_free(enum_finder *f)
{
    vec_each (found_enum, each, &f->enums)
        vec_free(&each->members);
    vec_free(&f->enums);
    vec_free(&f->names);
    vec_free(&f->constants);
    vec_free(&f->body);
    vec_free(&f->unexpanded);
    ztk_intern_free(&f->constant_names);
    ztk_intern_free(&f->types);
    preprocessor_free(&f->pp);
}
