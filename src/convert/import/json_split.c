#include "convert/import/json_split.h"

enum { NONE = -1, LOOK_AHEAD_BYTES = 256, FIRST_LOOK_BYTES = 64 << 10 };

static uint64_t lines_before(const json_splitter *s, const char *end)
{
    uint64_t count = s->lines_discarded;
    for (const char *at = s->buffer.data; at != end && (at = memchr(at, '\n', (size_t)(end - at))); at++)
        count++;
    return count;
}

uint64_t json_split_line(const json_splitter *s, const char *at)
{
    return lines_before(s, at || !s->buffer.data ? at : s->buffer.data + s->start) + 1;
}

/* Reads until there are that many bytes from `at`, keeping those from `start` unless they are too many. */
static bool fill(json_splitter *s, size_t count)
{
    while (s->buffer.size - s->at < count) {
        if (s->at - s->start > JSON_VALUE_LIMIT_BYTES) {
            s->too_large = true;
            s->start = s->at;
        }
        if (s->start > 0) {
            s->lines_discarded = lines_before(s, s->buffer.data + s->start);
            ztk_bytes_discard(&s->buffer, s->start);
        }
        s->at -= s->start;
        s->start = 0;
        if (!text_source_read(&s->source, &s->buffer))
            return false;
    }
    return true;
}

static inline int peek(json_splitter *s, size_t ahead)
{
    return LIKELY(s->at + ahead < s->buffer.size) || fill(s, ahead + 1) ? (uint8_t)s->buffer.data[s->at + ahead] : NONE;
}

/* A file that was being written when its machine stopped can end in zeros. */
static bool is_space(int c)
{
    return c >= 0 && c <= ' ';
}

static int skip_spaces_and(json_splitter *s, int also)
{
    int c;
    for (s->start = s->at; is_space(c = peek(s, 0)) || c == also;)
        s->start = ++s->at;
    return c;
}

/* Whether the next line starts as an event does. Inside a string, that means its closing quote is missing. */
static bool event_starts_line(json_splitter *s)
{
    size_t i = 0;
    while (i < LOOK_AHEAD_BYTES && (is_space(peek(s, i)) || peek(s, i) == ','))
        i++;
    if (peek(s, i++) != '{')
        return false;
    while (i < LOOK_AHEAD_BYTES && is_space(peek(s, i)))
        i++;
    return peek(s, i) == '"';
}

static bool pass_string(json_splitter *s, json_piece *piece)
{
    for (s->at++;;) {
        const char *at = s->buffer.data + s->at;
        for (const char *end = s->buffer.data + s->buffer.size; at < end && *at != '"' && *at != '\\' && *at != '\n';)
            at++;
        s->at = (size_t)(at - s->buffer.data);
        int c = peek(s, 0);
        if (c == NONE || (c == '\n' && event_starts_line(s)))
            return false;
        if (c == '\\' && peek(s, 1) != NONE && peek(s, 1) != '\n') {
            piece->has_surrogate |= peek(s, 1) == 'u' && (peek(s, 2) == 'd' || peek(s, 2) == 'D');
            s->at++;
        }
        s->at++;
        if (c == '"')
            return true;
    }
}

static bool pass_container(json_splitter *s, json_piece *piece)
{
    bool is_object = peek(s, 0) == '{';
    uint64_t depth = 0;
    for (int c, before = 0; (c = peek(s, 0)) != NONE; before = is_space(c) ? before : c) {
        if (c == '"') {
            if (!pass_string(s, piece))
                return false;
            continue;
        }
        /* An object where a key belongs is the next event. */
        if (c == '{' && is_object && depth == 1 && before != ':')
            return false;
        s->at++;
        if (c == '{' || c == '[')
            depth++;
        else if ((c == '}' || c == ']') && --depth == 0)
            return true;
    }
    return false;
}

/* Takes at least one byte. False if the value never closes. */
static bool take_value(json_splitter *s, json_piece *piece)
{
    int c = peek(s, 0);
    bool closed = true;
    s->too_large = false;
    if (c == '{' || c == '[') {
        closed = pass_container(s, piece);
    } else if (c == '"') {
        closed = pass_string(s, piece);
    } else if (c == '/' && peek(s, 1) == '*') {
        for (s->at += 2; (c = peek(s, 0)) != NONE && !(c == '*' && peek(s, 1) == '/');)
            s->at++;
        closed = c != NONE;
        s->at += closed ? 2 : 0;
    } else {
        /* An event that is commented out is no event. */
        const char *ends = c == '#' || (c == '/' && peek(s, 1) == '/') ? "\r\n" : "\n,{}[]";
        for (s->at++; (c = peek(s, 0)) != NONE && c != 0 && !strchr(ends, c);)
            s->at++;
    }
    piece->value = s->too_large ? (text){"", 0} : (text){s->buffer.data + s->start, s->at - s->start};
    s->cut_short |= !closed && peek(s, 0) == NONE;
    return closed;
}

static json_piece take_element(json_splitter *s)
{
    json_piece piece = {.kind = PIECE_STRAY};
    bool is_object = peek(s, 0) == '{';
    bool closed = take_value(s, &piece);
    if (is_object)
        piece.kind = closed ? (s->too_large ? PIECE_TOO_LARGE : PIECE_EVENT) : s->cut_short ? PIECE_END : PIECE_BROKEN;
    return piece;
}

/* Whether the object that starts here is itself an event, as in a file with one on each line. */
static bool is_bare_event(json_splitter *s)
{
    fill(s, FIRST_LOOK_BYTES);
    const char *at = s->buffer.data + s->at;
    const char *end = at + min_u64(s->buffer.size - s->at, FIRST_LOOK_BYTES);
    for (int depth = 0, before = 0; at < end; before = is_space(*at) ? before : *at, at++) {
        depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
        if (depth == 0)
            break;
        if (*at != '"')
            continue;
        const char *start = at++;
        while (at + 1 < end && *at != '"')
            at += 1 + (*at == '\\');
        if (at >= end)
            break;
        text key = {start, depth == 1 && before != ':' ? (size_t)(at + 1 - start) : 0};
        if (text_equal(key, text_of("\"ph\"")) || text_equal(key, text_of("\"traceEvents\"")))
            return key.size == strlen("\"ph\"");
    }
    return s->had_bare_event;
}

/* False if it was the one that holds the events, which come next. */
static bool take_member(json_splitter *s, json_piece *piece)
{
    bool is_key = peek(s, 0) == '"';
    if (!is_key) {
        *piece = take_element(s);
        return true;
    }
    take_value(s, piece);
    s->key.size = 0;
    bytes_add(&s->key, piece->value);
    piece->key = bytes_text(&s->key);
    int c = skip_spaces_and(s, ':');
    if (c == '[' && text_equal(piece->key, text_of("\"traceEvents\"")))
        return false;
    piece->kind = c != NONE && take_value(s, piece) ? PIECE_MEMBER : s->cut_short ? PIECE_END : PIECE_STRAY;
    return c != NONE;
}

int json_split_first(json_splitter *s)
{
    return skip_spaces_and(s, ' ');
}

bool json_split_sees_events(json_splitter *s)
{
    fill(s, FIRST_LOOK_BYTES);
    text seen = bytes_text(&s->buffer);
    return memmem(seen.data, seen.size, "\"ph\"", 4) || memmem(seen.data, seen.size, "\"traceEvents\"", 13);
}

json_piece json_split_next(json_splitter *s)
{
    for (int c; (c = skip_spaces_and(s, ',')) != NONE;) {
        json_piece piece = {0};
        bool outermost = !s->in_object && s->open_arrays == 0;
        if (c == '[') {
            s->open_arrays++;
            s->has_events = true;
        } else if (c == ']' && s->open_arrays > 0) {
            s->open_arrays--;
        } else if (c == '}' && s->in_object && s->open_arrays == 0) {
            s->in_object = false;
        } else if (c == '{' && outermost && !is_bare_event(s)) {
            s->in_object = true;
        } else {
            s->had_bare_event |= c == '{' && outermost;
            s->has_events |= s->had_bare_event;
            if (outermost || s->open_arrays > 0)
                piece = take_element(s);
            else if (!take_member(s, &piece))
                continue;
            return piece;
        }
        s->at++;
    }
    s->cut_short |= s->in_object;
    s->unclosed = !s->cut_short && s->open_arrays > 0;
    return (json_piece){.kind = PIECE_END};
}

void json_split_free(json_splitter *s)
{
    text_source_free(&s->source);
    ztk_bytes_free(&s->buffer);
    ztk_bytes_free(&s->key);
}
