/* Follows the namespaces, classes and other braces that code is in, a token at a time. */
#ifndef ZTK_TRACEGEN_SCOPES_H
#define ZTK_TRACEGEN_SCOPES_H

#include "tracegen/tokens.h"

typedef enum { SCOPE_NONE, SCOPE_NAMESPACE, SCOPE_CLASS, SCOPE_OTHER } scope_kind;

typedef struct {
    scope_kind kind;
    text name;         /* of a class, without those that it is in */
    size_t outer_size; /* of the path, outside it */
} scope;

/* Starts zeroed. */
typedef struct {
    VEC(scope) open;
    bytes path;      /* Outer::Inner:: */
    token_list head; /* since the last semicolon or brace */
} scopes;

void scopes_take(scopes *s, const token *t);
void scopes_free(scopes *s);

static inline scope innermost_scope(const scopes *s)
{
    return s->open.count > 0 ? s->open.items[s->open.count - 1] : (scope){SCOPE_NONE, {"", 0}, 0};
}

/* The A::B::C that they begin with, or nothing. */
token_span qualified_name(token_span tokens);

/* The last name, with its qualifiers, before a list of bases: of `class EXPORT A::B final : C`, A::B. */
token_span name_in_head(token_span after_keyword);

#endif
