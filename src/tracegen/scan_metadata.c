/* The ENUM and FLAGS of METADATA marks, and the values that they take from headers. */
#include "tracegen/scan.h"

#include <inttypes.h>

enum { UNFOUND_SHOWN = 4 };

typedef struct {
    const enumerator *first, *last;
} value_range;

typedef struct {
    const scanned *found;

    /* The block in hand. */
    place mark;
    text name;
    bool is_flags;
    VEC(value_range) ranges;
    bytes lines;
} resolver;

/* ---- Finding ---- */

static void report_unfound(resolver *r, const enum_finder *f)
{
    bytes names = {0};
    for (uint32_t i = 0, shown = 0; i < f->pp.unfound.count && shown < UNFOUND_SHOWN; i++) {
        const token *header = &f->pp.unfound.items[i];
        if (strcmp(header->at.file->path, r->mark.file->path) == 0)
            bytes_printf(&names, "%s%.*s", shown++ ? ", " : "; -I may be missing for ", SPELT(header->text));
    }
    error_at(r->found->w, r->mark, "cannot find the enumeration %s in the sources or their headers%s", r->name.data,
             bytes_c_string(&names));
    ztk_bytes_free(&names);
}

/* The mark's own source is asked first. */
static const found_enum *find_enum(resolver *r)
{
    const source_list *sources = &r->found->request->sources;
    uint32_t own = source_index(r->found, r->mark.file);
    const found_enum *found = NULL;
    const found_enum *other = NULL;
    for (uint32_t i = 0; i < sources->count && !found; i++)
        found = enum_named(finder_for(r->found, (own + i) % sources->count), r->name, &other);
    if (!found)
        report_unfound(r, finder_for(r->found, own));
    else if (other)
        error_at(r->found->w, r->mark,
                 "%s may be the enumeration at %s:%u or that at %s:%u; qualify it, or give -D or -U", r->name.data,
                 found->at.file->path, line_of(found->at), other->at.file->path, line_of(other->at));
    return other ? NULL : found;
}

static bool all_known(resolver *r, const found_enum *found)
{
    vec_each (const enumerator, each, &found->members) {
        if (each->value.known)
            continue;
        error_at(r->found->w, r->mark, "cannot evaluate %.*s of %s, at %s:%u%s", SPELT(each->name), r->name.data,
                 each->at.file->path, line_of(each->at),
                 each->after_doubt ? ": it depends on an #if, which -D or -U can settle" : "");
        return false;
    }
    return true;
}

/* ---- Ranges ---- */

static const enumerator *member_named(resolver *r, const found_enum *found, const token *name)
{
    vec_each (const enumerator, each, &found->members) {
        if (text_equal(each->name, name->text))
            return each;
    }
    error_at(r->found->w, r->mark, "%s has no enumerator %.*s", r->name.data, SPELT(name->text));
    return NULL;
}

static void take_ranges(resolver *r, const found_enum *found, token_span rest)
{
    r->ranges.count = 0;
    while (rest.first < rest.end) {
        token_span item = take_until_comma(&rest, false);
        const token *t = item.first;
        if (t == item.end)
            continue;
        if (item.end - t != 4 || !token_is(t, "RANGE") || !token_is(t + 2, "...") || r->is_flags) {
            error_at(r->found->w, r->mark, "only an ENUM's RANGE First ... Last may follow AUTO");
            continue;
        }
        value_range range = {member_named(r, found, t + 1), member_named(r, found, t + 3)};
        if (range.first && range.last)
            *vec_add(&r->ranges) = range;
    }
}

/* ---- Writing ---- */

static constant stored_value(const resolver *r, const enumerator *member)
{
    constant value = member->value;
    if (r->is_flags && is_negative(value) && (int64_t)value.bits >= INT32_MIN)
        value.bits = (uint32_t)value.bits;
    value.is_unsigned |= r->is_flags;
    return value;
}

static void put_value(resolver *r, const char *before, const enumerator *member)
{
    constant value = stored_value(r, member);
    bytes_printf(&r->lines, "%s%s", before, is_negative(value) ? "-" : "");
    bytes_printf(&r->lines, r->is_flags ? "0x%" PRIx64 : "%" PRIu64, is_negative(value) ? 0 - value.bits : value.bits);
}

/* A provider's values are unique, and its flags single. So what is not stays only as a comment, with this reason. */
static text reason_to_leave_out(resolver *r, const found_enum *found, const enumerator *member)
{
    workspace *w = r->found->w;
    uint64_t bits = stored_value(r, member).bits;
    if (r->is_flags && (bits & (bits - 1)) != 0)
        return text_of("is several flags");
    vec_each (const value_range, range, &r->ranges) {
        if (!is_below(member->value, range->first->value) && !is_below(range->last->value, member->value))
            return keep_printf(w, "is in the range %.*s", SPELT(range->first->name));
    }
    for (const enumerator *earlier = found->members.items; earlier < member; earlier++) {
        if (stored_value(r, earlier).bits == bits)
            return keep_printf(w, "is also %.*s", SPELT(earlier->name));
    }
    return text_of("");
}

static void put_found_values(resolver *r, token_span after_auto)
{
    const found_enum *found = find_enum(r);
    if (!found || !all_known(r, found))
        return;
    take_ranges(r, found, after_auto);
    vec_each (const enumerator, member, &found->members) {
        text reason = reason_to_leave_out(r, found, member);
        bytes_printf(&r->lines, "    %s%.*s", reason.size > 0 ? "# " : "", SPELT(member->name));
        put_value(r, " = ", member);
        bytes_printf(&r->lines, "%s%.*s\n", reason.size > 0 ? " " : ",", SPELT(reason));
    }
    vec_each (const value_range, range, &r->ranges) {
        bytes_printf(&r->lines, "    RANGE(%.*s", SPELT(range->first->name));
        put_value(r, ", ", range->first);
        put_value(r, " ... ", range->last);
        bytes_add(&r->lines, text_of("),\n"));
    }
}

static void put_given_values(resolver *r, token_span body)
{
    while (body.first < body.end) {
        token_span item = take_until_comma(&body, false);
        for (const token *t = item.first; t < item.end; t++) {
            const char *space = t->after_space ? " " : "";
            bytes_printf(&r->lines, "%s%.*s",
                         t == item.first  ? "    "
                         : t->starts_line ? "\n    "
                                          : space,
                         SPELT(t->text));
        }
        bytes_add(&r->lines, text_of(item.first < item.end ? ",\n" : ""));
    }
}

/* Returns what follows the block. */
static const token *take_block(resolver *r, const token *keyword, const token *end, part_list *out)
{
    workspace *w = r->found->w;
    const token *close = keyword + 1 < end && token_is(keyword + 1, "{") ? closer_of(keyword + 1, end) : end;
    const token *first = close + (close < end);
    first += token_is(first, "::");
    const token *last = first;
    while (last->kind == TOKEN_NAME && token_is(last + 1, "::"))
        last += 2;
    if (!token_is_any(keyword, "ENUM FLAGS") || last->kind != TOKEN_NAME) {
        error_at(w, r->mark, "expected \"ENUM { ... } Name;\" or \"FLAGS { ... } Name;\"");
        return end;
    }
    r->lines.size = 0;
    format_type(&r->lines, (token_span){first, last + 1});
    r->name = arena_copy(&w->texts, bytes_text(&r->lines));
    r->is_flags = token_is(keyword, "FLAGS");
    r->lines.size = 0;
    bytes_printf(&r->lines, "%.*s {\n", SPELT(keyword->text));
    token_span body = {keyword + 2, close};
    uint32_t errors = w->errors;
    if (body.first == body.end || token_is(body.first, "AUTO"))
        put_found_values(r, (token_span){body.first + (body.first < body.end), close});
    else
        put_given_values(r, body);
    if (w->errors == errors)
        *vec_add(out) = (scanned_part){.at = r->mark,
                                       .name = r->name,
                                       .lines = keep_printf(w, "%s} %s;\n", bytes_c_string(&r->lines), r->name.data)};
    return last + 1 + token_is(last + 1, ";");
}

void resolve_metadata(const scanned *found, part_list *out)
{
    resolver r = {.found = found};
    token_list tokens = {0};
    vec_each (const scanned_part, given, &found->metadata) {
        tokens.count = 0;
        take_all_tokens((lexer){source_add(found->w, given->at.file->path, given->lines), 0, true}, &tokens);
        r.mark = given->at;
        for (const token *t = tokens.items; t->kind != TOKEN_END;)
            t = take_block(&r, t, &tokens.items[tokens.count - 1], out);
    }
    vec_free(&tokens);
    vec_free(&r.ranges);
    ztk_bytes_free(&r.lines);
}
