#include "tracegen/tokens.h"

enum { RAW_DELIMITER_LIMIT = 16 };

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool is_name_character(char c)
{
    return is_digit(c) || c == '_' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
}

/* The spaces that editors and web pages leave behind count too. The text ends in a NUL, which matches nothing. */
static size_t space_at(const char *at)
{
    static const char *const spaces[] = {" ", "\t", "\v", "\f", "\\\n", "\xC2\xA0", "\xEF\xBB\xBF", "\xE2\x80\x8B"};
    for (size_t i = 0; i < COUNT_OF(spaces); i++) {
        if (*at == *spaces[i] && strncmp(at, spaces[i], strlen(spaces[i])) == 0)
            return strlen(spaces[i]);
    }
    return 0;
}

static const char *end_of_line(const char *at, const char *end, bool spliced)
{
    while (at < end && (*at != '\n' || (spliced && at[-1] == '\\')))
        at++;
    return at;
}

static const char *skip_spaces(const lexer *l, const char *at, const char *end, token *t)
{
    for (const char *next = at; at < end; at = next, t->after_space = true) {
        if (*at == '\n') {
            t->starts_line = true;
            next = at + 1;
        } else if ((*at == '#' && l->hash_comments) || (*at == '/' && at[1] == '/')) {
            next = end_of_line(at, end, !l->hash_comments);
        } else if (*at == '/' && at[1] == '*') {
            next = memmem(at + 2, (size_t)(end - at - 2), "*/", 2);
            if (!next)
                break;
            next += 2;
        } else if ((next = at + space_at(at)) == at) {
            break;
        }
    }
    return at;
}

/* One that is not closed ends with its line. */
static const char *end_of_quoted(const char *at, const char *end)
{
    char quote = *at++;
    while (at < end && *at != quote && *at != '\n')
        at += *at == '\\' && at + 1 < end ? 2 : 1;
    return at < end && *at == quote ? at + 1 : at;
}

static const char *end_of_raw(const char *quote, const char *end)
{
    const char *open = memchr(quote, '(', (size_t)min_u64((uint64_t)(end - quote), RAW_DELIMITER_LIMIT + 2));
    if (!open)
        return end_of_quoted(quote, end);
    char closer[RAW_DELIMITER_LIMIT + 2] = ")";
    size_t size = (size_t)(open - quote) + 1;
    memcpy(closer + 1, quote + 1, size - 2);
    closer[size - 1] = '"';
    const char *found = memmem(open, (size_t)(end - open), closer, size);
    return found ? found + size : end;
}

static const char *end_of_number(const char *at)
{
    /* 1...5 is a range. */
    while (is_name_character(*at) || (*at == '.' && at[1] != '.') || (*at == '\'' && is_name_character(at[1])))
        at++;
    return at;
}

static const char *end_of_word(const char *start, const char *end, token_kind *kind)
{
    const char *at = start;
    while (is_name_character(*at))
        at++;
    token word = {.kind = *kind = TOKEN_NAME, .text = {start, (size_t)(at - start)}};
    if (*at == '"' && token_is_any(&word, "R LR uR UR u8R")) {
        *kind = TOKEN_STRING;
        return end_of_raw(at, end);
    }
    if ((*at == '"' || *at == '\'') && token_is_any(&word, "L u U u8")) {
        *kind = *at == '"' ? TOKEN_STRING : TOKEN_CHARACTER;
        return end_of_quoted(at, end);
    }
    return at;
}

static const char *end_of_token(const char *at, const char *end, token_kind *kind)
{
    static const char *const joined[] = {"...", "::", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "->", "##"};
    *kind = is_digit(*at) ? TOKEN_NUMBER : TOKEN_PUNCTUATION;
    if (is_digit(*at))
        return end_of_number(at);
    if (is_name_character(*at))
        return end_of_word(at, end, kind);
    if (*at == '"' || *at == '\'') {
        *kind = *at == '"' ? TOKEN_STRING : TOKEN_CHARACTER;
        return end_of_quoted(at, end);
    }
    if (*at == '/' && at[1] == '*') {
        *kind = TOKEN_OPEN_COMMENT;
        return end;
    }
    for (size_t i = 0; i < COUNT_OF(joined); i++) {
        if (*at == *joined[i] && strncmp(at, joined[i], strlen(joined[i])) == 0)
            return at + strlen(joined[i]);
    }
    return at + max_u64(1, ztk_utf8_length((text){at, (size_t)(end - at)}));
}

token next_token(lexer *l)
{
    text body = l->file->body;
    const char *end = body.data + body.size;
    token t = {.starts_line = l->offset == 0};
    const char *at = skip_spaces(l, body.data + l->offset, end, &t);
    const char *after = at < end ? end_of_token(at, end, &t.kind) : end;
    t.starts_line |= t.kind == TOKEN_END;
    t.text = (text){at, t.kind == TOKEN_OPEN_COMMENT ? 2 : (size_t)(after - at)};
    t.at = (place){l->file, (uint32_t)(at - body.data)};
    l->offset = (uint32_t)(after - body.data);
    return t;
}

void take_all_tokens(lexer l, token_list *out)
{
    token t;
    do
        *vec_add(out) = t = next_token(&l);
    while (t.kind != TOKEN_END);
}

bool token_is_any(const token *t, const char *spellings)
{
    for (const char *at = spellings; *at && t->kind != TOKEN_PREFIX; at += *at == ' ') {
        text each = {at, strcspn(at, " ")};
        if (text_equal(t->text, each))
            return true;
        at += each.size;
    }
    return false;
}

static int depth_change(const token *t)
{
    if (t->kind != TOKEN_PUNCTUATION)
        return 0;
    char c = t->text.data[0];
    return (c == '(' || c == '[' || c == '{') - (c == ')' || c == ']' || c == '}');
}

const token *closer_of(const token *open, const token *end)
{
    long depth = 0;
    while (open < end && (depth += depth_change(open)) > 0)
        open++;
    return open;
}

token_span take_until_comma(token_span *rest, bool angles)
{
    const token *at = rest->first;
    bool in_value = false;
    for (long depth = 0; at < rest->end && (depth > 0 || !token_is(at, ",")); at++) {
        if (depth_change(at) > 0 && (at = closer_of(at, rest->end)) == rest->end)
            break;
        in_value |= token_is(at, "=");
        /* In a value, < is a comparison unless something closes it before the next value. */
        bool opens = angles && token_is(at, "<");
        const token *later = at;
        while (opens && in_value && later < rest->end && !token_is_any(later, "= > >>"))
            later++;
        if (opens && later < rest->end && !token_is(later, "="))
            depth++;
        else if (depth > 0)
            depth -= token_is(at, ">") + 2 * token_is(at, ">>");
    }
    token_span taken = {rest->first, at};
    rest->first = at < rest->end ? at + 1 : at;
    return taken;
}

void format_tokens(bytes *out, token_span span)
{
    for (const token *t = span.first; t < span.end; t++) {
        if (t > span.first && (t->after_space || (t->kind == TOKEN_NAME && t[-1].kind == TOKEN_NAME)))
            bytes_add(out, text_of(" "));
        bytes_add(out, t->text);
    }
}

/* `at` follows the backslash. Returns what follows the escape. */
static const char *take_escape(bytes *out, const char *at, const char *end)
{
    static const char letters[] = "abfnrtv";
    static const char digits[] = "0123456789abcdef";
    const char *letter = memchr(letters, *at, sizeof letters - 1);
    char c = (char)(letter ? "\a\b\f\n\r\t\v"[letter - letters] : *at);
    size_t base = *at == 'x' ? 16 : 8;
    const char *start = at + (base == 16);
    const char *after = start;
    size_t number = 0;
    for (const char *digit; after < end && (base == 16 || after < start + 3) && *after >= '0' &&
                            (digit = memchr(digits, *after | 0x20, base));
         after++)
        number = number * base + (size_t)(digit - digits);
    if (after > start)
        c = (char)number;
    if (*at != '\n')
        ztk_bytes_append(out, &c, 1);
    return after > start ? after : at + 1;
}

void unquote(bytes *out, const token *literal)
{
    const char *at = literal->text.data;
    const char *end = at + literal->text.size;
    while (at < end && *at != '"' && *at != '\'')
        at++;
    if (at == end)
        return;
    const char *open = at > literal->text.data && at[-1] == 'R' ? memchr(at, '(', (size_t)(end - at)) : NULL;
    if (open && end - open >= open - at + 2) {
        bytes_add(out, (text){open + 1, (size_t)((end - open) - (open - at) - 2)});
        return;
    }
    for (char quote = *at++; at < end && *at != quote;) {
        if (*at == '\\' && at + 1 < end)
            at = take_escape(out, at + 1, end);
        else
            ztk_bytes_append(out, at++, 1);
    }
}
