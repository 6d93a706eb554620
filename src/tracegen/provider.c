/* The statements of a provider file. */
#include "tracegen/provider.h"

typedef struct {
    workspace *w;
    provider *p;
    bool lenient;
    VEC(token_span) argument_lists;
} parser;

/* ---- Tokens ---- */

static bool is_alone_on_line(const token *t, lexer after)
{
    return t->starts_line && next_token(&after).starts_line;
}

/* A block ends at the brace that closes it. If they do not balance, as under #if, at the first alone on its line. */
static void take_prefix(workspace *w, lexer *l, token *open)
{
    lexer code = {l->file, l->offset, false};
    token close = {0};
    long depth = 1;
    for (token t = *open; depth > 0 && t.kind != TOKEN_END;) {
        t = next_token(&code);
        depth += token_is(&t, "{") - token_is(&t, "}");
        if (token_is(&t, "}") && (depth == 0 || (close.kind == TOKEN_END && is_alone_on_line(&t, code))))
            close = t;
    }
    if (close.kind == TOKEN_END)
        error_at(w, open->at, "this prefix block is never closed");
    uint32_t end = close.kind == TOKEN_END ? code.offset : close.at.offset;
    open->kind = TOKEN_PREFIX;
    open->text = (text){l->file->body.data + l->offset, end - l->offset};
    l->offset = end + (close.kind != TOKEN_END);
}

#define FLAGS_WORDS "FLAGS Flags flags"
#define ENUMERATION_WORDS "ENUM Enum enum " FLAGS_WORDS

/* A name and its scopes, less a leading "::". Empty if none begins here. */
static token_span name_at(const token *at)
{
    at += token_is(at, "::");
    const token *last = at;
    while (last->kind == TOKEN_NAME && token_is(last + 1, "::"))
        last += 2;
    return (token_span){at, last->kind == TOKEN_NAME ? last + 1 : at};
}

/* The name may come before the brace, as in C and C++: enum class Name : type { */
static token_span name_in_head(const token *keyword)
{
    return name_at(keyword + 1 + token_is_any(keyword + 1, "class struct"));
}

/* The brace of the enumeration that begins here, or NULL. */
static const token *enumeration_brace(const token *keyword)
{
    if (!token_is_any(keyword, ENUMERATION_WORDS))
        return NULL;
    const token *t = name_in_head(keyword).end;
    if (token_is(t, ":")) {
        for (t++; !t->starts_line && (t->kind == TOKEN_NAME || token_is(t, "::"));)
            t++;
    }
    return token_is(t, "{") ? t : NULL;
}

static void take_tokens(workspace *w, const source_file *file, token_list *out)
{
    lexer l = {file, 0, true};
    uint32_t keyword = UINT32_MAX; /* the place of one that may have begun an enumeration since the last brace */
    for (token before = {0}, t = {.kind = TOKEN_NAME}; t.kind != TOKEN_END; before = t) {
        t = next_token(&l);
        if (t.kind == TOKEN_OPEN_COMMENT) {
            error_at(w, t.at, "this comment is never closed");
            continue;
        }
        bool begins = t.starts_line || token_is_any(&before, "; typedef") || token_is_any(&t, "ENUM FLAGS");
        if (begins && token_is_any(&t, ENUMERATION_WORDS))
            keyword = out->count;
        token *added = vec_add(out);
        *added = t;
        if (!token_is(&t, "{"))
            continue;
        bool is_body = keyword != UINT32_MAX && enumeration_brace(&out->items[keyword]) == added;
        if (!is_body && (before.kind != TOKEN_NAME || t.starts_line))
            take_prefix(w, &l, added);
        keyword = UINT32_MAX;
    }
}

/* ---- Statements. Each takes one, and returns what follows it. ---- */

const char *checked_name(workspace *w, const token *name)
{
    if (name->text.size > NAME_LIMIT)
        error_at(w, name->at, "this name is longer than %d characters", NAME_LIMIT);
    return arena_copy(&w->texts, name->text).data;
}

static bool begins_statement(const token *at)
{
    if (at->kind == TOKEN_END || at->kind == TOKEN_PREFIX || enumeration_brace(at))
        return true;
    const token *name = at + (token_is(at, "void") && at[1].kind == TOKEN_NAME);
    return at->starts_line && name->kind == TOKEN_NAME && token_is(name + 1, "(") && !token_is_any(name + 2, "* & (") &&
           !token_is(name, "RANGE");
}

static const token *skip_to_statement(const token *at)
{
    while (!begins_statement(at))
        at++;
    return at;
}

static const token *take_enumeration(parser *in, const token *keyword)
{
    const token *open = enumeration_brace(keyword);
    const token *close = open + 1;
    while (!token_is(close, "}") && !begins_statement(close))
        close++;
    if (!token_is(close, "}")) {
        error_at(in->w, keyword->at, "this %.*s is never closed: it needs \"} Name;\"", SPELT(keyword->text));
        return close;
    }
    token_span given = name_at(close + 1);
    const token *next = given.end;
    token_span in_head = name_in_head(keyword);
    if (given.first == given.end || begins_statement(given.first) ||
        (given.first->starts_line && in_head.first < in_head.end)) {
        given = in_head;
        next = close + 1;
    }
    bool named = given.first < given.end;
    enumeration made = {.at = named ? given.first->at : close->at,
                        .type = token_is_any(keyword, FLAGS_WORDS) ? ZTK_FIELD_FLAGS : ZTK_FIELD_ENUM};
    parse_enumeration(in->w, (token_span){open + 1, close}, in->lenient, &made);
    bytes name = {0};
    format_type(&name, given);
    made.name = arena_copy(&in->w->texts, bytes_text(&name)).data;
    uint32_t id = named ? ztk_intern(&in->p->enumeration_names, bytes_text(&name)) : 0;
    ztk_bytes_free(&name);
    if (id > in->p->enumerations.count) {
        *vec_add(&in->p->enumerations) = made;
        return next;
    }
    if (named)
        error_at(in->w, made.at, "%s is already declared, on line %u", made.name,
                 line_of(in->p->enumerations.items[id - 1].at));
    else
        error_at(in->w, made.at, "a name must follow this brace: \"} Name;\"");
    vec_free(&made.labels);
    return named ? next : skip_to_statement(next);
}

static const token *take_point(parser *in, const token *name)
{
    const token *close = name + 2;
    for (long depth = 1; !begins_statement(close) && (depth += token_is(close, "(") - token_is(close, ")")) > 0;)
        close++;
    if (!token_is(close, ")")) {
        error_at(in->w, name[1].at, "this parenthesis is never closed");
        return close;
    }
    uint32_t id = ztk_intern(&in->p->point_names, name->text);
    if (id <= in->p->points.count) {
        error_at(in->w, name->at, "the tracepoint %.*s is already declared, on line %u", SPELT(name->text),
                 line_of(in->p->points.items[id - 1].at));
        return close + 1;
    }
    bytes declaration = {0};
    bytes_printf(&declaration, "%.*s(", SPELT(name->text));
    format_tokens(&declaration, (token_span){name + 2, close});
    *vec_add(&in->p->points) =
        (declared_point){.name = checked_name(in->w, name),
                         .declaration = keep_printf(in->w, "%s)", bytes_c_string(&declaration)).data,
                         .at = name->at};
    *vec_add(&in->argument_lists) = (token_span){name + 2, close};
    ztk_bytes_free(&declaration);
    return close + 1;
}

static const token *take_statement(parser *in, const token *at)
{
    if (at->kind == TOKEN_PREFIX)
        *vec_add(&in->p->prefixes) = at->text;
    if (at->kind == TOKEN_PREFIX || token_is(at, ";"))
        return at + 1;
    if (token_is(at, "typedef") && enumeration_brace(at + 1))
        at++;
    if (enumeration_brace(at))
        return take_enumeration(in, at);
    if (at->kind == TOKEN_NAME && at[1].kind == TOKEN_NAME && !at[1].starts_line && token_is(at + 2, "(")) {
        if (!token_is(at, "void"))
            error_at(in->w, at->at, "a tracepoint returns nothing: leave out \"%.*s\"",
                     (int)min_u64(at->text.size, NAME_LIMIT), at->text.data);
        at++;
    }
    if (at->kind == TOKEN_NAME && token_is(at + 1, "("))
        return take_point(in, at);
    error_at(in->w, at->at, "expected name(arguments), ENUM {, FLAGS { or a prefix block, but found \"%.*s\"",
             (int)min_u64(at->text.size, NAME_LIMIT), at->text.data);
    /* The rest of a block that began wrongly is no further fault. */
    const token *next = at + 1;
    for (bool in_block = false; !begins_statement(next) && (in_block || !next->starts_line); next++)
        in_block = token_is(next, "{") || (in_block && !token_is(next, "}"));
    return next;
}

/* ---- The whole ---- */

static void pair_up(parser *in, declared_point *entry)
{
    static const char suffix[] = "_entry";
    size_t size = strlen(entry->name);
    if (size < sizeof suffix || strcmp(entry->name + size - strlen(suffix), suffix) != 0)
        return;
    const char *zone = arena_copy(&in->w->texts, (text){entry->name, size - strlen(suffix)}).data;
    uint32_t id = ztk_intern_find(&in->p->point_names, keep_printf(in->w, "%s_exit", zone));
    if (id == 0)
        return;
    declared_point *leaving = &in->p->points.items[id - 1];
    entry->role = ZTK_I_ENTRY;
    leaving->role = ZTK_I_EXIT;
    entry->zone = leaving->zone = zone;
    entry->partner = leaving;
    leaving->partner = entry;
}

void provider_parse(workspace *w, const source_file *file, const char *name, bool lenient, provider *p)
{
    *p = (provider){.name = name, .file = file};
    token_list tokens = {0};
    take_tokens(w, file, &tokens);
    /* So that any look ahead finds one. */
    for (int i = 0; i < 2; i++) {
        token end = tokens.items[tokens.count - 1];
        *vec_add(&tokens) = end;
    }
    parser in = {.w = w, .p = p, .lenient = lenient};
    for (const token *at = tokens.items; at->kind != TOKEN_END;)
        at = take_statement(&in, at);
    for (uint32_t i = 0; i < in.argument_lists.count; i++) {
        parse_arguments(w, p, in.argument_lists.items[i], &p->points.items[i]);
        pair_up(&in, &p->points.items[i]);
    }
    if (p->points.count == 0 && w->errors == 0)
        warning_at(w, ((place){file, 0}), "this provider declares no tracepoints");
    vec_each (const enumeration, each, &p->enumerations) {
        if (!each->used)
            warning_at(w, each->at, "no tracepoint uses %s", each->name);
    }
    vec_free(&tokens);
    vec_free(&in.argument_lists);
}

void provider_free(provider *p)
{
    vec_each (enumeration, each, &p->enumerations)
        vec_free(&each->labels);
    vec_each (declared_point, point, &p->points) {
        vec_free(&point->arguments);
        vec_free(&point->fields);
    }
    vec_free(&p->prefixes);
    vec_free(&p->enumerations);
    vec_free(&p->points);
    ztk_intern_free(&p->point_names);
    ztk_intern_free(&p->enumeration_names);
}

const char *provider_name_of(workspace *w, const char *path)
{
    const char *start = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    size_t size = strcspn(start, ".");
    if (size == 0 || size >= PROVIDER_NAME_LIMIT)
        return NULL;
    char name[PROVIDER_NAME_LIMIT + 1] = "_";
    char *to = name + (*start >= '0' && *start <= '9');
    for (size_t i = 0; i < size; i++) {
        char c = start[i];
        to[i] = (char)((c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') ? c : '_');
    }
    return arena_copy(&w->texts, text_of(name)).data;
}
