/* Defining macros, and replacing them. */
#include "tracegen/preprocess.h"

enum { EXPANSION_LIMIT_TOKENS = 200000, HIDDEN_LIMIT = 64 };

const macro *macro_named(const preprocessor *pp, text name)
{
    uint32_t id = ztk_intern_find(&pp->macro_names, name);
    return id > 0 ? &pp->macros.items[id - 1] : NULL;
}

static bool same_tokens(const token_list *a, const token_list *b)
{
    bool same = a->count == b->count;
    for (uint32_t i = 0; same && i < a->count; i++)
        same = text_equal(a->items[i].text, b->items[i].text);
    return same;
}

void set_macro(preprocessor *pp, token_span line, bool defined, uint32_t region)
{
    if (line.first == line.end || line.first->kind != TOKEN_NAME)
        return;
    macro made = {.defined = defined, .region = region};
    const token *at = line.first + 1;
    made.takes_arguments = at < line.end && token_is(at, "(") && !at->after_space;
    for (bool inside = made.takes_arguments; inside && ++at < line.end;) {
        inside = !token_is(at, ")");
        if (at->kind == TOKEN_NAME)
            *vec_add(&made.parameters) = *at;
        else if (token_is(at, "..."))
            *vec_add(&made.parameters) = (token){.kind = TOKEN_NAME, .text = text_of("__VA_ARGS__")};
    }
    for (at += made.takes_arguments && at < line.end; at < line.end; at++)
        *vec_add(&made.body) = *at;

    uint32_t id = ztk_intern(&pp->macro_names, line.first->text);
    if (id > pp->macros.count)
        *vec_add(&pp->macros) = (macro){0};
    macro *old = &pp->macros.items[id - 1];
    /* It replaces the old one for certain only if it is reached wherever that was. */
    made.in_doubt = (old->defined || old->in_doubt) && !region_within(pp, old->region, region) &&
                    (old->in_doubt || !defined || !same_tokens(&old->body, &made.body));
    made.region = made.in_doubt ? 0 : region;
    vec_free(&old->parameters);
    vec_free(&old->body);
    *old = made;
}

/* ---- Replacing ---- */

/* A token's `hidden` is one more than the place of the last link in the chain of macros that made it. */
typedef struct {
    const macro *macro;
    uint32_t outer, depth;
} hidden_link;

typedef struct {
    preprocessor *pp;
    token_list pending; /* with the next one last */
    token_list given, made;
    VEC(hidden_link) links;
    size_t budget;
} expansion;

static bool is_hidden(const expansion *x, const token *t, const macro *m)
{
    for (uint32_t link = t->hidden; link > 0; link = x->links.items[link - 1].outer) {
        if (x->links.items[link - 1].macro == m || x->links.items[link - 1].depth >= HIDDEN_LIMIT)
            return true;
    }
    return false;
}

/* Moves what is between the next parentheses to `given`. */
static bool take_arguments(expansion *x)
{
    x->given.count = 0;
    if (x->pending.count == 0 || !token_is(&x->pending.items[x->pending.count - 1], "("))
        return false;
    x->pending.count--;
    for (long depth = 1; x->pending.count > 0 && x->budget > 0; x->budget--) {
        const token *t = &x->pending.items[--x->pending.count];
        if ((depth += token_is(t, "(") - token_is(t, ")")) == 0)
            break;
        *vec_add(&x->given) = *t;
    }
    return true;
}

/* What stands for a token of the macro's body: its argument, or itself. */
static token_span replacement_of(expansion *x, const macro *m, const token *t)
{
    uint32_t index = 0;
    while (index < m->parameters.count && !text_equal(m->parameters.items[index].text, t->text))
        index++;
    if (index == m->parameters.count)
        return (token_span){t, t + 1};
    x->budget -= (size_t)min_u64(x->budget, x->given.count);
    token_span rest = span_of(&x->given);
    for (uint32_t i = 0; i < index && rest.first < rest.end; i++)
        take_until_comma(&rest, false);
    return token_is(t, "__VA_ARGS__") ? rest : take_until_comma(&rest, false);
}

static void paste(expansion *x, token *left, const token *right)
{
    /* A compiler would have replaced a macro that came through another's arguments, and this does not. */
    const macro *operands[] = {macro_named(x->pp, left->text), macro_named(x->pp, right->text)};
    bool in_doubt = x->links.items[x->links.count - 1].depth > 1 &&
                    ((operands[0] && operands[0]->defined && !operands[0]->takes_arguments) ||
                     (operands[1] && operands[1]->defined && !operands[1]->takes_arguments));
    x->budget -= (size_t)min_u64(x->budget, left->text.size + right->text.size);
    left->text = keep_printf(x->pp->w, "%.*s%.*s", SPELT(left->text), SPELT(right->text));
    left->kind = in_doubt ? TOKEN_STRING : left->kind;
    left->hidden = x->links.count;
}

static void replace(expansion *x, const macro *m, token name)
{
    uint32_t depth = name.hidden > 0 ? x->links.items[name.hidden - 1].depth + 1 : 1;
    *vec_add(&x->links) = (hidden_link){m, name.hidden, depth};
    x->made.count = 0;
    bool has_left = false;
    vec_each (const token, t, &m->body) {
        if (token_is(t, "##") || x->budget == 0)
            continue;
        bool pasted = t > m->body.items && token_is(t - 1, "##");
        token_span with = replacement_of(x, m, t);
        bool is_own = with.first == t;
        bool joins = pasted && has_left && with.first < with.end;
        has_left = with.first < with.end || (pasted && has_left);
        if (joins)
            paste(x, &x->made.items[x->made.count - 1], with.first++);
        for (; with.first < with.end && x->budget > 0; with.first++, x->budget--) {
            token *copy = vec_add(&x->made);
            *copy = *with.first;
            copy->hidden = is_own ? x->links.count : copy->hidden;
            copy->region = name.region;
            copy->at = name.at;
        }
    }
    while (x->made.count > 0)
        *vec_add(&x->pending) = x->made.items[--x->made.count];
}

void expand_macros(preprocessor *pp, token_span tokens, token_list *out)
{
    expansion x = {.pp = pp, .budget = EXPANSION_LIMIT_TOKENS};
    for (const token *t = tokens.end; t > tokens.first;)
        *vec_add(&x.pending) = *--t;
    while (x.pending.count > 0) {
        token t = x.pending.items[--x.pending.count];
        const macro *m = t.kind == TOKEN_NAME ? macro_named(pp, t.text) : NULL;
        if ((m && m->in_doubt && m->body.count > 0) || x.budget == 0) {
            t.kind = TOKEN_STRING;
        } else if (m && m->defined && !is_hidden(&x, &t, m) && (!m->takes_arguments || take_arguments(&x))) {
            replace(&x, m, t);
            continue;
        }
        *vec_add(out) = t;
    }
    if (x.budget == 0)
        *vec_add(out) = (token){.kind = TOKEN_STRING, .text = text_of("..."), .at = tokens.first->at};
    vec_free(&x.pending);
    vec_free(&x.given);
    vec_free(&x.made);
    vec_free(&x.links);
}
