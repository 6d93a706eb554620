/* The marks of one source file. */
#include "tracegen/scan.h"

#include "tracegen/scopes.h"
#include "tracegen/types.h"

#define IS_MARK(t, name) token_is_any(t, "ZTK_TRACE_" name " Q_TRACE_" name)

enum { REPLACEMENT_LIMIT = 256, IMPORT_LIMIT = 64, QUALIFIER_LIMIT = 32 };

typedef struct {
    const token *mark;
    text in;
    token_span out;
    bool used;
} replacement;

typedef struct {
    scanned *found;
    const token *end;
    scopes scopes;
    VEC(replacement) replacements; /* those for the whole file, and then those of the function in hand */
    uint32_t for_whole_file;
    bytes qualifiers;        /* of its name: Outer::Class:: */
    uint32_t imports_before; /* those of other files */
} marks;

/* ---- The code ---- */

/* Marks count on every system and in every configuration. So only directives are left out, and what #if 0 hides. */
static void take_code(const source_file *file, token_list *code)
{
    token_list all = {0};
    take_all_tokens((lexer){file, 0, false}, &all);
    uint32_t hidden = 0;
    const token *t = all.items;
    while (t->kind != TOKEN_END) {
        const token *first = t++;
        bool directive = first->starts_line && token_is(first, "#");
        while (directive && !t->starts_line)
            t++;
        if (!directive && hidden == 0)
            *vec_add(code) = *first;
        else if (t - first < 2)
            continue;
        else if (token_is_any(first + 1, "if ifdef ifndef"))
            hidden += hidden > 0 || (t - first == 3 && token_is(first + 1, "if") && token_is_any(first + 2, "0 false"));
        else if (hidden > 0 && (token_is(first + 1, "endif") || (hidden == 1 && token_is_any(first + 1, "else elif"))))
            hidden--;
    }
    *vec_add(code) = *t;
    vec_free(&all);
}

static text kept(marks *m, bytes *made)
{
    text copy = arena_copy(&m->found->w->texts, bytes_text(made));
    ztk_bytes_free(made);
    return copy;
}

/* ---- Parameters ---- */

/* All of it but its name, const and &, spelt in one way. */
static text type_key(marks *m, token_span type, const token *name)
{
    token_list plain = {0};
    for (const token *t = type.first; t < type.end; t++) {
        if (t != name && !token_is_any(t, "const & &&"))
            *vec_add(&plain) = *t;
    }
    bytes key = {0};
    format_type(&key, span_of(&plain));
    vec_free(&plain);
    return kept(m, &key);
}

static void put_parameter(marks *m, bytes *out, token_span tokens, uint32_t number)
{
    parameter p = split_parameter(tokens);
    text key = type_key(m, p.whole, p.name);
    const replacement *chosen = NULL;
    vec_each (replacement, each, &m->replacements) {
        if (!text_equal(each->in, key))
            continue;
        each->used = true;
        const replacement *own = m->replacements.items + m->for_whole_file;
        if (!chosen || (chosen < own && each >= own))
            chosen = each;
    }
    format_tokens(out, chosen ? chosen->out : p.whole);
    const char *space = out->size > 0 && strchr("*&", out->data[out->size - 1]) ? "" : " ";
    if (!p.name)
        bytes_printf(out, "%sarg%u", space, number);
    else if (chosen)
        bytes_printf(out, "%s%.*s", space, SPELT(p.name->text));
    vec_free(&p.base);
}

static void add_point(marks *m, const token *mark, text name, token_span parameters)
{
    bytes line = {0};
    bytes_printf(&line, "%.*s(", SPELT(name));
    for (uint32_t count = 0; parameters.first < parameters.end;) {
        token_span each = take_until_comma(&parameters, true);
        if (each.first == each.end || (each.end - each.first == 1 && token_is_any(each.first, "void ...")))
            continue;
        bytes_add(&line, text_of(count++ > 0 ? ", " : ""));
        put_parameter(m, &line, each, count);
    }
    bytes_add(&line, text_of(")\n"));
    text path = keep_printf(m->found->w, "%s%s", bytes_c_string(&m->scopes.path), bytes_c_string(&m->qualifiers));
    *vec_add(&m->found->points) = (scanned_part){mark->at, name, kept(m, &line), path, m->found->imports.count};
}

/* ---- Functions ---- */

/* The parenthesis that opens the parameters of the function that is declared from here on, or NULL. */
static const token *find_parameters(const token *at, const token *end)
{
    for (const token *t = at; t < end && !token_is_any(t, "; { }"); t++) {
        if (!token_is_any(t, "( ["))
            continue;
        const token *close = closer_of(t, end);
        if (t > at && token_is(t, "(") && close < end &&
            !token_is_any(t - 1, "__attribute__ __declspec decltype alignas explicit"))
            return t;
        t = close - (close == end);
    }
    return NULL;
}

/* What comes before a template's arguments, if `at` ends some. */
static const token *before_angles(const token *at, const token *first)
{
    long depth = 0;
    for (; at > first && (depth += token_is(at, ">") + 2 * token_is(at, ">>")) > 0; at--)
        depth -= token_is(at, "<");
    return at;
}

/* Its qualifiers and its name, joined by underscores. False if it has none, as with an operator. */
static bool format_function(marks *m, bytes *out, const token *first, const token *open)
{
    token_list parts = {0};
    bool destructs = false;
    for (const token *t = before_angles(open - 1, first); t->kind == TOKEN_NAME;) {
        *vec_add(&parts) = *t;
        if (t > first && token_is(t - 1, "~")) {
            destructs = true;
            t--;
        }
        if (t - first < 2 || !token_is(t - 1, "::"))
            break;
        t = before_angles(t - 2, first);
    }
    for (const token *t = first; t < open; t++)
        parts.count = token_is(t, "operator") ? 0 : parts.count;
    /* A method that is defined in its class gets the name that it would have outside. */
    uint32_t outermost = m->scopes.open.count;
    while (outermost > 0 && m->scopes.open.items[outermost - 1].kind == SCOPE_CLASS)
        outermost--;
    for (uint32_t i = outermost; i < m->scopes.open.count; i++)
        bytes_printf(out, "%.*s%s", SPELT(m->scopes.open.items[i].name), m->scopes.open.items[i].name.size ? "_" : "");
    bool named = parts.count > 0;
    while (parts.count-- > 0) {
        text part = parts.count == 0 && destructs ? text_of("destructor") : parts.items[parts.count].text;
        bytes_printf(out, "%.*s%s", SPELT(part), parts.count > 0 ? "_" : "");
        if (parts.count > 0 && parts.count < QUALIFIER_LIMIT)
            bytes_printf(&m->qualifiers, "%.*s::", SPELT(part));
    }
    vec_free(&parts);
    return named;
}

/* The end of its body, or of its declaration. A constructor's members may be given values in braces before that. */
static const token *end_of_function(const token *close, const token *end)
{
    bool in_members = false;
    const token *t = close + 1;
    for (; t < end && !token_is_any(t, "; }"); t++) {
        in_members |= token_is(t, ":");
        bool is_body = token_is(t, "{") && (!in_members || token_is_any(t - 1, ") } ..."));
        t = token_is_any(t, "( {") ? closer_of(t, end) : t;
        if (is_body || t == end)
            break;
    }
    return t;
}

static void find_replacements(marks *m, token_span body)
{
    for (const token *t = body.first; t + 1 < body.end; t++) {
        if (!IS_MARK(t, "PARAM_REPLACE") || !token_is(t + 1, "("))
            continue;
        token_span out = {t + 2, closer_of(t + 1, body.end)};
        token_span in = take_until_comma(&out, true);
        if (in.first == in.end || out.first == out.end)
            error_at(m->found->w, t->at, "expected %.*s(type, other type)", SPELT(t->text));
        else if (m->replacements.count == REPLACEMENT_LIMIT)
            error_at(m->found->w, t->at, "a function may have at most %d replacements", REPLACEMENT_LIMIT);
        else
            *vec_add(&m->replacements) = (replacement){t, type_key(m, in, NULL), out, false};
        t = out.end - 1;
    }
}

/* One that stands in no instrumented function is for all of the file's. */
static void find_replacements_for_file(marks *m, const token *first)
{
    for (const token *t = first; t < m->end; t++) {
        if (!IS_MARK(t, "INSTRUMENT") || !token_is(t + 1, "("))
            continue;
        find_replacements(m, (token_span){first, t});
        t = closer_of(t + 1, m->end);
        const token *open = t < m->end ? find_parameters(t + 1, m->end) : NULL;
        first = t = open ? end_of_function(closer_of(open, m->end), m->end) : t;
    }
    find_replacements(m, (token_span){first, m->end});
    m->for_whole_file = m->replacements.count;
}

static void take_function(marks *m, const token *mark, const token *first, bool is_ours)
{
    workspace *w = m->found->w;
    const token *open = find_parameters(first, m->end);
    const token *close = open ? closer_of(open, m->end) : NULL;
    bytes name = {0};
    if (is_ours && (!open || !format_function(m, &name, first, open))) {
        error_at(w, mark->at,
                 "%.*s must come before a function's name; give an operator a tracepoint by ZTK_TRACE_POINT",
                 SPELT(mark->text));
    } else if (is_ours) {
        find_replacements(m, (token_span){close, end_of_function(close, m->end)});
        add_point(m, mark, keep_printf(w, "%s_entry", bytes_c_string(&name)), (token_span){open + 1, close});
        add_point(m, mark, keep_printf(w, "%s_exit", bytes_c_string(&name)), (token_span){close, close});
    }
    for (uint32_t i = m->for_whole_file; i < m->replacements.count; i++) {
        const replacement *each = &m->replacements.items[i];
        if (!each->used)
            warning_at(w, each->mark->at, "no parameter of this function has the type %s", each->in.data);
    }
    m->replacements.count = m->for_whole_file;
    m->qualifiers.size = 0;
    ztk_bytes_free(&name);
}

/* ---- Other marks ---- */

/* Each literal of a prefix is a line, as in Qt. */
static void take_text(marks *m, const token *mark, token_span literals, part_list *to)
{
    bytes lines = {0};
    bool sound = literals.first < literals.end;
    for (const token *t = literals.first; t < literals.end; t++) {
        sound &= t->kind == TOKEN_STRING;
        unquote(&lines, t);
        if (lines.size > 0 && lines.data[lines.size - 1] != '\n')
            bytes_add(&lines, text_of("\n"));
    }
    text all = kept(m, &lines);
    if (sound)
        *vec_add(to) = (scanned_part){.at = mark->at, .name = all, .lines = all};
    else
        error_at(m->found->w, mark->at, "expected %.*s(provider, \"text\")", SPELT(mark->text));
}

/* Returns its last token. */
static const token *take_mark(marks *m, const token *mark)
{
    workspace *w = m->found->w;
    const token *close = closer_of(mark + 1, m->end);
    if (close == m->end) {
        error_at(w, mark[1].at, "this parenthesis is never closed");
        return m->end - 1;
    }
    if (IS_MARK(mark, "PARAM_REPLACE"))
        return close;
    token_span rest = {mark + 2, close};
    token_span provider = take_until_comma(&rest, false);
    bool is_ours = provider.first < close && token_is(provider.first, m->found->request->provider);
    if (provider.end - provider.first != 1 || provider.first->kind != TOKEN_NAME) {
        error_at(w, mark[2].at, "expected the name of a provider");
    } else if (IS_MARK(mark, "INSTRUMENT")) {
        take_function(m, mark, close + 1, is_ours);
    } else if (is_ours && IS_MARK(mark, "POINT")) {
        token_span name = take_until_comma(&rest, false);
        if (name.end - name.first == 1 && name.first->kind == TOKEN_NAME)
            add_point(m, mark, name.first->text, rest);
        else
            error_at(w, mark->at, "expected %.*s(provider, name, parameters...)", SPELT(mark->text));
    } else if (is_ours) {
        take_text(m, mark, rest, IS_MARK(mark, "PREFIX") ? &m->found->prefixes : &m->found->metadata);
    }
    return close;
}

static void take_import(marks *m, const token *first)
{
    token_span name = qualified_name((token_span){first + token_is(first, "::"), m->end});
    if (name.first == name.end || innermost_scope(&m->scopes).kind == SCOPE_OTHER ||
        m->found->imports.count - m->imports_before >= IMPORT_LIMIT)
        return;
    bytes path = {0};
    format_type(&path, name);
    bytes_add(&path, text_of("::"));
    *vec_add(&m->found->imports) = (import){first->at.file, kept(m, &path)};
}

void scan_marks(scanned *found, const source_file *file)
{
    token_list code = {0};
    take_code(file, &code);
    marks m = {.found = found, .end = &code.items[code.count - 1], .imports_before = found->imports.count};
    find_replacements_for_file(&m, code.items);
    for (const token *t = code.items; t < m.end; t++) {
        bool is_mark = t->kind == TOKEN_NAME && token_is(t + 1, "(") &&
                       (IS_MARK(t, "INSTRUMENT") || IS_MARK(t, "PARAM_REPLACE") || IS_MARK(t, "POINT") ||
                        IS_MARK(t, "PREFIX") || IS_MARK(t, "METADATA"));
        if (token_is(t, "using") && token_is(t + 1, "namespace"))
            take_import(&m, t + 2);
        if (is_mark)
            t = take_mark(&m, t);
        else if (t->kind == TOKEN_OPEN_COMMENT)
            error_at(found->w, t->at, "this comment is never closed");
        else
            scopes_take(&m.scopes, t);
    }
    scopes_free(&m.scopes);
    vec_free(&m.replacements);
    ztk_bytes_free(&m.qualifiers);
    vec_free(&code);
}
