/* The tokens of C and C++, which are those of provider files too. Any bytes have some. */
#ifndef ZTK_TRACEGEN_TOKENS_H
#define ZTK_TRACEGEN_TOKENS_H

#include "tracegen/source.h"

typedef enum {
    TOKEN_END,
    TOKEN_NAME,
    TOKEN_NUMBER,
    TOKEN_STRING,
    TOKEN_CHARACTER,
    TOKEN_PUNCTUATION,  /* or any other character */
    TOKEN_OPEN_COMMENT, /* one that is never closed */
    TOKEN_PREFIX,       /* made by the provider parser: the inside of a prefix block */
} token_kind;

typedef struct {
    token_kind kind;
    bool starts_line, after_space;
    text text;
    place at;
    uint32_t region, hidden; /* the preprocessor's */
} token;

typedef VEC(token) token_list;

/* From `first` up to `end`. */
typedef struct {
    const token *first, *end;
} token_span;

typedef struct {
    const source_file *file;
    uint32_t offset;
    bool hash_comments;
} lexer;

token next_token(lexer *l);

/* Appends all that are left, and the TOKEN_END. */
void take_all_tokens(lexer l, token_list *out);

static inline bool token_is(const token *t, const char *spelling)
{
    return t->kind != TOKEN_PREFIX && t->text.size > 0 && t->text.data[0] == spelling[0] &&
           text_equal(t->text, text_of(spelling));
}

/* `spellings` are parted by spaces. */
bool token_is_any(const token *t, const char *spellings);

static inline token_span span_of(const token_list *list)
{
    static const token none;
    return list->items && list->count > 0 ? (token_span){list->items, list->items + list->count}
                                          : (token_span){&none, &none};
}

/* What closes the bracket at `open`, of any of the three kinds; or `end`. */
const token *closer_of(const token *open, const token *end);

/* Takes what comes before the first comma outside brackets, and with `angles` outside < and >. */
token_span take_until_comma(token_span *rest, bool angles);

/* Appends them, with a space wherever the source had any. */
void format_tokens(bytes *out, token_span span);

/* Appends what a string or character literal stands for. */
void unquote(bytes *out, const token *literal);

#endif
