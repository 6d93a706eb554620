#include "tracegen/scopes.h"

#include "tracegen/types.h"

enum { PATH_LIMIT_BYTES = 1024 };

token_span qualified_name(token_span tokens)
{
    const token *end = tokens.first + (tokens.first < tokens.end && tokens.first->kind == TOKEN_NAME);
    while (end > tokens.first && tokens.end - end > 1 && token_is(end, "::") && end[1].kind == TOKEN_NAME)
        end += 2;
    return (token_span){tokens.first, end};
}

token_span name_in_head(token_span head)
{
    token_span name = {head.first, head.first};
    for (const token *t = head.first; t < head.end && !token_is_any(t, ": <"); t++) {
        if (token_is_any(t, "( ["))
            t = closer_of(t, head.end - 1);
        else if (t->kind == TOKEN_NAME && !token_is(t, "final") && !(t + 1 < head.end && token_is(t + 1, "(")))
            name = (token_span){name.end + 1 == t && token_is(name.end, "::") ? name.first : t, t + 1};
    }
    return name;
}

/* Parentheses after a name make it a function, unless they are those of a macro or an attribute, and a name follows. */
static bool is_function(token_span head)
{
    const token *name_end = name_in_head(head).end;
    for (const token *t = name_end; t < head.end && !token_is_any(t, ": <"); t++) {
        if (token_is(t, "("))
            return !token_is(t - 1, "__attribute__");
    }
    return false;
}

static scope_kind kind_of_head(token_span head, token_span *name)
{
    const token *keyword = NULL;
    long angles = 0;
    for (const token *t = head.first; t < head.end; t++) {
        angles += token_is(t, "<") - token_is(t, ">") - 2 * token_is(t, ">>");
        if (token_is(t, "("))
            t = closer_of(t, head.end - 1);
        else if (angles <= 0 && token_is_any(t, "= enum"))
            return SCOPE_OTHER;
        else if (angles <= 0 && token_is_any(t, "namespace class struct union"))
            keyword = t;
    }
    if (!keyword)
        return head.first < head.end && head.end[-1].kind == TOKEN_STRING ? SCOPE_NAMESPACE : SCOPE_OTHER;
    token_span rest = {keyword + 1, head.end};
    *name = name_in_head(rest);
    if (token_is(keyword, "namespace")) {
        /* What an inline namespace holds goes by the name of the one around it. */
        name->end = keyword > head.first && token_is(keyword - 1, "inline") ? name->first : name->end;
        return SCOPE_NAMESPACE;
    }
    return is_function(rest) ? SCOPE_OTHER : SCOPE_CLASS;
}

void scopes_take(scopes *s, const token *t)
{
    if (token_is(t, "{")) {
        token_span name = {t, t};
        scope opened = {kind_of_head(span_of(&s->head), &name), text_of(""), s->path.size};
        if (opened.kind != SCOPE_OTHER && name.first < name.end && s->path.size < PATH_LIMIT_BYTES) {
            opened.name = name.end[-1].text;
            format_type(&s->path, name);
            bytes_add(&s->path, text_of("::"));
        }
        *vec_add(&s->open) = opened;
    } else if (token_is(t, "}") && s->open.count > 0) {
        s->path.size = s->open.items[--s->open.count].outer_size;
    }
    if (token_is_any(t, "{ } ;"))
        s->head.count = 0;
    else
        *vec_add(&s->head) = *t;
}

void scopes_free(scopes *s)
{
    vec_free(&s->open);
    vec_free(&s->head);
    ztk_bytes_free(&s->path);
}
