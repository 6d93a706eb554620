/* Conditions and includes. */
#include "tracegen/preprocess.h"

#include "tracegen/constant.h"

#include <sys/stat.h>

typedef struct {
    bool outer_skipped, skipped;
    bool settled, in_doubt; /* an earlier branch was taken for certain; may have been */
    uint32_t outer_region, region;
} conditional;

typedef struct {
    lexer lexer;
    token next;
    uint32_t depth; /* how many conditions were open before it */
} open_file;

typedef struct {
    preprocessor *pp;
    VEC(open_file) files;
    VEC(conditional) conditions;
    token_list line;
} reading;

bool region_within(const preprocessor *pp, uint32_t inner, uint32_t outer)
{
    while (inner > outer)
        inner = pp->region_parents.items[inner - 1];
    return inner == outer;
}

static conditional innermost(const reading *r)
{
    return r->conditions.count > 0 ? r->conditions.items[r->conditions.count - 1] : (conditional){0};
}

/* ---- Conditions ---- */

static constant is_defined(const reading *r, text name)
{
    const macro *m = macro_named(r->pp, name);
    if (m)
        return (constant){m->defined, !m->in_doubt && region_within(r->pp, innermost(r).region, m->region), false,
                          true};
    if (text_equal(name, text_of("__cplusplus")))
        return (constant){r->pp->is_cpp, true, false, true};
    return (constant){0, name.size > 0 && name.data[0] != '_', false, true};
}

/* A name that is left once the macros are replaced is 0, if it is certainly none. */
static constant value_of_name(void *context, text name)
{
    constant defined = is_defined(context, name);
    return (constant){0, defined.known && !defined.bits, false, true};
}

static constant value_of_condition(reading *r, token_span condition)
{
    token_list plain = {0};
    token_list expanded = {0};
    for (const token *t = condition.first; t < condition.end; t++) {
        token copy = *t;
        bool bracketed = condition.end - t > 3 && token_is(t + 1, "(");
        bool asks = token_is(t, "defined") && condition.end - t > 1;
        constant defined = is_defined(r, t[asks ? 1 + bracketed : 0].text);
        if (asks) {
            copy = (token){.kind = TOKEN_NUMBER, .text = text_of(defined.bits ? "1" : "0"), .at = t->at};
            t += bracketed ? 3 : 1;
        }
        if (!defined.known && (asks || t->kind == TOKEN_NAME))
            copy = (token){.kind = TOKEN_NAME, .text = text_of("__unknown"), .at = t->at};
        *vec_add(&plain) = copy;
    }
    expand_macros(r->pp, span_of(&plain), &expanded);
    constant value = evaluate(span_of(&expanded), &(constant_rules){value_of_name, r, true});
    vec_free(&plain);
    vec_free(&expanded);
    return value;
}

/* #ifndef X and then #define X: it guards a header, or gives a default. */
static bool defines_next(const reading *r, const token *name)
{
    const open_file *file = &r->files.items[r->files.count - 1];
    lexer ahead = file->lexer;
    token word = next_token(&ahead);
    return token_is(&file->next, "#") && token_is(&word, "define") && text_equal(next_token(&ahead).text, name->text);
}

static constant test_of(reading *r, const token *word, token_span rest)
{
    if (token_is(word, "else"))
        return (constant){1, true, false, false};
    if (token_is_any(word, "if elif") || rest.first == rest.end)
        return value_of_condition(r, rest);
    constant defined = is_defined(r, rest.first->text);
    if (token_is_any(word, "ifndef elifndef")) {
        defined.known |= !macro_named(r->pp, rest.first->text) && defines_next(r, rest.first);
        defined.bits = !defined.bits;
    }
    return defined;
}

static void take_branch(reading *r, const token *word, token_span rest)
{
    conditional *c = &r->conditions.items[r->conditions.count - 1];
    c->region = c->outer_region;
    constant test = c->outer_skipped || c->settled ? (constant){0, true, false, false} : test_of(r, word, rest);
    c->skipped = test.known && test.bits == 0;
    c->settled |= test.known && test.bits != 0;
    c->in_doubt |= !test.known;
    if (c->in_doubt && !c->skipped) {
        *vec_add(&r->pp->region_parents) = c->outer_region;
        c->region = r->pp->region_parents.count;
    }
}

/* ---- Includes ---- */

static void open_source(reading *r, const source_file *file)
{
    open_file opened = {{file, 0, false}, .depth = r->conditions.count};
    opened.next = next_token(&opened.lexer);
    *vec_add(&r->files) = opened;
}

/* True if there is such a file, whether or not it was read before. */
static bool try_header(reading *r, text folder, text name)
{
    bytes path = {0};
    bytes_printf(&path, "%.*s%s%.*s", SPELT(folder), folder.size > 0 ? "/" : "", SPELT(name));
    struct stat about;
    bool found = stat(bytes_c_string(&path), &about) == 0 && S_ISREG(about.st_mode);
    uint64_t identity[] = {found ? (uint64_t)about.st_dev : 0, found ? (uint64_t)about.st_ino : 0};
    uint32_t known = r->pp->files_read.count;
    error e;
    if (found && ztk_intern(&r->pp->files_read, (text){(const char *)identity, sizeof identity}) > known) {
        const source_file *file = source_load(r->pp->w, bytes_c_string(&path), &e);
        found = file != NULL;
        if (file)
            open_source(r, file);
    }
    ztk_bytes_free(&path);
    return found;
}

static void include(reading *r, token_span rest)
{
    if (!r->pp->folders || rest.first == rest.end || rest.first->text.size == 0)
        return;
    token named = *rest.first;
    bool quoted = named.text.data[0] == '"';
    if (!quoted && !token_is(&named, "<"))
        return;
    named.text = (text){named.text.data + 1, strcspn(named.text.data + 1, quoted ? "\"\n" : ">\n")};
    const char *path = named.at.file->path;
    const char *slash = strrchr(path, '/');
    bool found = false;
    if (named.text.data[0] == '/')
        found = try_header(r, text_of(""), named.text);
    else if (quoted)
        found =
            try_header(r, slash ? (text){path, (size_t)max_u64(1, (uint64_t)(slash - path))} : text_of(""), named.text);
    for (uint32_t i = 0; i < r->pp->folders->count && !found; i++)
        found = try_header(r, text_of(r->pp->folders->items[i]), named.text);
    if (!found)
        *vec_add(&r->pp->unfound) = named;
}

/* ---- Lines ---- */

static void take_directive(reading *r, const token *word, token_span rest)
{
    conditional outer = innermost(r);
    bool in_condition = r->conditions.count > r->files.items[r->files.count - 1].depth;
    if (token_is_any(word, "if ifdef ifndef")) {
        *vec_add(&r->conditions) = (conditional){.outer_skipped = outer.skipped, .outer_region = outer.region};
        take_branch(r, word, rest);
    } else if (in_condition && token_is_any(word, "elif elifdef elifndef else")) {
        take_branch(r, word, rest);
    } else if (in_condition && token_is(word, "endif")) {
        r->conditions.count--;
    } else if (!outer.skipped && token_is_any(word, "define undef")) {
        set_macro(r->pp, rest, token_is(word, "define"), outer.region);
    } else if (!outer.skipped && token_is_any(word, "include import")) {
        include(r, rest);
    }
}

void preprocess(preprocessor *pp, const source_file *file)
{
    reading r = {.pp = pp};
    open_source(&r, file);
    while (r.files.count > 0) {
        open_file *in = &r.files.items[r.files.count - 1];
        if (in->next.kind == TOKEN_END) {
            r.conditions.count = in->depth;
            r.files.count--;
            continue;
        }
        r.line.count = 0;
        do {
            in->next.region = innermost(&r).region;
            *vec_add(&r.line) = in->next;
            in->next = next_token(&in->lexer);
        } while (!in->next.starts_line);
        token_span line = span_of(&r.line);
        if (token_is(line.first, "#") && r.line.count > 1)
            take_directive(&r, line.first + 1, (token_span){line.first + 2, line.end});
        else if (!token_is(line.first, "#") && !innermost(&r).skipped)
            pp->take(pp->context, line);
    }
    vec_free(&r.files);
    vec_free(&r.conditions);
    vec_free(&r.line);
}

void preprocessor_free(preprocessor *pp)
{
    vec_each (macro, m, &pp->macros) {
        vec_free(&m->parameters);
        vec_free(&m->body);
    }
    vec_free(&pp->macros);
    vec_free(&pp->region_parents);
    vec_free(&pp->unfound);
    ztk_intern_free(&pp->macro_names);
    ztk_intern_free(&pp->files_read);
}
