/* Reading rules. A name may hold any character, so a budget is read from its end. */
#include "check/rules.h"

#include "base/units.h"
#include "check/reported.h"

#include <strings.h>

const char *const rule_kind_names[RULE_KINDS] = {"zone", "never", "counter", "budget"};

static text after(text t, size_t size)
{
    return (text){t.data + size, t.size - size};
}

static text trimmed(text t)
{
    while (ztk_blank_size(t) > 0)
        t = after(t, ztk_blank_size(t));
    size_t size = 0;
    for (size_t i = 0, blank; i < t.size; i += blank ? blank : 1)
        size = (blank = ztk_blank_size(after(t, i))) ? size : i + 1;
    return (text){t.data, size};
}

static bool starts_with(text t, const char *start)
{
    return t.size >= strlen(start) && memcmp(t.data, start, strlen(start)) == 0;
}

static bool is_word(text t, const char *word)
{
    return t.size == strlen(word) && strncasecmp(t.data, word, t.size) == 0;
}

/* The parts of a rule that end in no NUL are copied to be parsed. */
static bool parse_part(quantity kind, text part, uint64_t *value)
{
    bytes copy = {0};
    bytes_add(&copy, part);
    bool parsed = ztk_parse_quantity(kind, bytes_c_string(&copy), value);
    ztk_bytes_free(&copy);
    return parsed;
}

/* Splits "QUOTED" REST. Editors and chat programs turn straight quotes into curly ones. */
static bool split_quoted(text t, text *quoted, text *rest)
{
    static const char *const quotes[][2] = {{"\"", "\""},
                                            {"'", "'"},
                                            {"\xE2\x80\x9C", "\xE2\x80\x9D"},
                                            {"\xE2\x80\x98", "\xE2\x80\x99"},
                                            {"\xE2\x80\x9E", "\xE2\x80\x9C"}};
    for (size_t i = 0; i < COUNT_OF(quotes); i++) {
        if (!starts_with(t, quotes[i][0]))
            continue;
        text inside = after(t, strlen(quotes[i][0]));
        const char *end = memmem(inside.data, inside.size, quotes[i][1], strlen(quotes[i][1]));
        if (!end)
            return false;
        *quoted = (text){inside.data, (size_t)(end - inside.data)};
        *rest = after(inside, quoted->size + strlen(quotes[i][1]));
        return true;
    }
    return false;
}

static text unquoted(text t)
{
    text quoted;
    text rest;
    t = trimmed(t);
    return split_quoted(t, &quoted, &rest) && rest.size == 0 ? quoted : t;
}

static bool parse_statistic(rule *r, text word)
{
    static const struct {
        const char *name, *column;
        statistic statistic;
    } names[] = {{"count", "count", STAT_COUNT},
                 {"calls", "count", STAT_COUNT},
                 {"total", "total", STAT_TOTAL},
                 {"sum", "total", STAT_TOTAL},
                 {"self", "self", STAT_SELF},
                 {"mean", "mean", STAT_MEAN},
                 {"avg", "mean", STAT_MEAN},
                 {"average", "mean", STAT_MEAN},
                 {"min", "min", STAT_MIN},
                 {"max", "max", STAT_MAX},
                 {"stddev", "stddev", STAT_STDDEV},
                 {"median", "p50", STAT_PERCENTILE},
                 {"outermost", "outermost", STAT_OUTERMOST},
                 {"cpu", "cpu", STAT_CPU}};
    r->statistic_name = word;
    r->millionths = 500000;
    /* As in the JSON of stats. */
    if (word.size > 3 && is_word(after(word, word.size - 3), "_ns"))
        word.size -= 3;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        r->statistic = names[i].statistic;
        if (is_word(word, names[i].name))
            return (r->column = names[i].column) != NULL;
    }
    uint64_t billionths;
    if (word.size < 2 || (word.data[0] | ' ') != 'p' || !parse_part(QUANTITY_PERCENT, after(word, 1), &billionths) ||
        billionths > UINT64_C(100000000000))
        return false;
    r->statistic = STAT_PERCENTILE;
    r->millionths = (uint32_t)((billionths + 50000) / 100000);
    return r->millionths > 0;
}

/* The comparison whose sign starts the text, or 0; and what follows the sign. */
static unsigned comparison_at(text t, text *rest)
{
    static const struct {
        const char *sign;
        unsigned comparison;
    } signs[] = {{"<=", MAY_BE_BELOW | MAY_EQUAL},
                 {"\xE2\x89\xA4", MAY_BE_BELOW | MAY_EQUAL},
                 {">=", MAY_BE_ABOVE | MAY_EQUAL},
                 {"\xE2\x89\xA5", MAY_BE_ABOVE | MAY_EQUAL},
                 {"!==", 0}, /* the ! ends a name */
                 {"!=", MAY_BE_BELOW | MAY_BE_ABOVE},
                 {"\xE2\x89\xA0", MAY_BE_BELOW | MAY_BE_ABOVE},
                 {"==", MAY_EQUAL},
                 {"<", MAY_BE_BELOW},
                 {">", MAY_BE_ABOVE},
                 {"=", MAY_EQUAL}};
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        if (starts_with(t, signs[i].sign)) {
            *rest = trimmed(after(t, strlen(signs[i].sign)));
            return signs[i].comparison;
        }
    }
    return 0;
}

/* Where the first sign from there on begins, or else the end. */
static size_t find_sign(text t, size_t from)
{
    for (text rest; from < t.size && !comparison_at(after(t, from), &rest);)
        from++;
    return from;
}

/* `t` starts at the sign, and ends in a NUL. */
static bool parse_comparison(rule *r, text t, error *e)
{
    text limit;
    if ((r->comparison = comparison_at(t, &limit)) == 0)
        return fail(e, "it has no comparison; write ZONE:STATISTIC<LIMIT, such as 'draw:p99<2ms'");
    r->limit_text = limit.data;
    if (r->statistic == STAT_COUNT)
        return parse_count(limit.data, &r->limit) || fail(e, "\"%s\" is not a whole number", limit.data);
    return (ztk_parse_quantity(QUANTITY_TIME, limit.data, &r->limit) && r->limit < TIME_LIMIT_NS) ||
           fail(e, "\"%s\" is not a time with a unit, such as 250us, 1.5ms or 2s%s", limit.data,
                ztk_quantity_hint(limit.data));
}

static bool parse_rule(rule *r, arena *texts, error *e)
{
    text given = r->given;
    const char *colon = r->kind == RULE_BUDGET ? strrchr(given.data, ':') : NULL;
    if (r->kind == RULE_BUDGET && !colon)
        return fail(e, "it has no colon; write ZONE:STATISTIC<LIMIT, such as 'draw:p99<2ms'");
    text quoted;
    text rest = given;
    if (!colon)
        split_quoted(given, &quoted, &rest);
    size_t from = (size_t)((colon ? colon : rest.data) - given.data);
    size_t sign = r->kind <= RULE_NEVER ? given.size : find_sign(given, from);
    r->name = r->kind <= RULE_NEVER ? given : unquoted((text){given.data, colon ? from : sign});
    if (r->name.size == 0)
        return fail(e, "it has no name");
    text word = colon ? trimmed((text){colon + 1, sign - from - 1}) : text_of("count");
    r->column = arena_copy(texts, word).data;
    bool of_zones = parse_statistic(r, word);
    if (!of_zones && !is_reported_statistic(r->column))
        return fail(e,
                    "\"%.*s\" is not one of: count, total, outermost, self, cpu, mean, stddev, min, max, median, a "
                    "percentile such "
                    "as p99.9, or a column of `zonetick stats` for locks, memory, plots or values",
                    (int)min_u64(word.size, 100), word.data);
    if (!of_zones)
        r->statistic = STAT_OTHER;
    if ((!colon && sign == given.size) || (parse_comparison(r, after(given, sign), e) && of_zones))
        return true;
    /* What the limit should be depends on what has the name, which only the trace can tell. */
    if (!colon || !r->limit_text || r->statistic == STAT_COUNT || !is_reported_statistic(r->column) ||
        (of_zones && !is_reported_limit(r->limit_text)))
        return false;
    r->not_for_zones = of_zones ? arena_copy(texts, text_of(e->message)).data : "zones have no such statistic";
    return of_zones || is_reported_limit(r->limit_text) || parse_duration(r->limit_text, &(int64_t){0}) ||
           fail(e, "\"%s\" is not a number, a size or a time%s", r->limit_text, ztk_quantity_hint(r->limit_text));
}

bool rule_add(rule_set *set, rule_kind kind, text given, bool from_file, error *e)
{
    rule r = {kind, arena_copy(&set->texts, kind <= RULE_NEVER ? given : trimmed(given)), .from_file = from_file};
    error cause;
    if (!parse_rule(&r, &set->texts, &cause))
        return fail(e, "cannot read the %s rule \"%.200s\": %.500s", rule_kind_names[kind], r.given.data,
                    cause.message);
    *vec_add(&set->rules) = r;
    return true;
}

/* The last comparison's place and the limit after it; the text's size if it has none. */
static size_t find_last_sign(text all, text *limit)
{
    size_t sign = all.size;
    for (size_t at = find_sign(all, 0); at < all.size; at = find_sign(all, (size_t)(limit->data - all.data)))
        comparison_at(after(all, sign = at), limit);
    return sign;
}

/* The colon before a statistic, or NULL. A double colon belongs to the name, as in std::max. */
static const char *find_colon(text t)
{
    const char *colon = memrchr(t.data, ':', t.size);
    return colon && colon > t.data && colon[-1] != ':' ? colon : NULL;
}

bool parse_growth(const char *given, text *name, text *statistic_name, double *percent, error *e)
{
    text all = trimmed(text_of(given));
    text limit = text_of("");
    size_t sign = find_last_sign(all, &limit);
    /* Without a percentage the sign is the name's, as in vector<int>. */
    if (limit.size == 0 || !strchr("+-.0123456789", limit.data[0]))
        sign = all.size;
    if (sign < all.size && (comparison_at(after(all, sign), &limit) | MAY_EQUAL) != (MAY_BE_BELOW | MAY_EQUAL))
        return fail(e, "it can only limit growth, as in 'query <= +25%%'");
    if (sign < all.size &&
        (limit.data[limit.size - 1] != '%' || !parse_percent(limit.data + (limit.data[0] == '+'), percent)))
        return fail(e, "\"%s\" is not a percentage with its sign, such as +25%%", limit.data);
    const char *colon = find_colon((text){all.data, sign});
    *statistic_name = colon ? trimmed((text){colon + 1, (size_t)(all.data + sign - colon - 1)}) : text_of("");
    if (!colon || !parse_statistic(&(rule){0}, *statistic_name))
        *statistic_name = text_of("");
    *name = unquoted((text){all.data, statistic_name->size ? (size_t)(colon - all.data) : sign});
    return name->size > 0 || fail(e, "it has no name");
}

bool parse_slowness(const char *given, text *name, uint64_t *longer_than_ns, error *e)
{
    text all = text_of(given);
    text limit;
    size_t sign = find_last_sign(all, &limit);
    rule r = {.statistic = STAT_MAX};
    if (sign == all.size)
        return fail(e, "it has no comparison");
    if (!parse_comparison(&r, after(all, sign), e))
        return false;
    if (r.comparison & MAY_BE_BELOW || !(r.comparison & MAY_BE_ABOVE))
        return fail(e, "it can only ask for a call that is longer than a limit");
    *longer_than_ns = r.limit - (r.comparison & MAY_EQUAL && r.limit > 0);

    const char *colon = find_colon((text){given, sign});
    size_t size = colon ? (size_t)(colon - given) : 0;
    if (!colon || !parse_statistic(&r, trimmed((text){colon + 1, sign - size - 1})))
        size = sign;
    else if (r.statistic != STAT_MAX)
        return fail(e, "each call is judged alone, so max is the only statistic; if that is a name, put it in quotes");
    *name = unquoted((text){given, size});
    return name->size > 0 || fail(e, "it has no name");
}

/* ---- Lines of a file ---- */

/* Slashes need a blank after them too, since they begin names such as Bazel's //lib:io. */
static text before_comment(text t, size_t from)
{
    for (size_t i = from, blank = 1; i < t.size; i += blank ? blank : 1) {
        text rest = after(t, i);
        if (blank && (rest.data[0] == '#' ||
                      (starts_with(rest, "//") && (rest.size == 2 || ztk_blank_size(after(rest, 2)) > 0))))
            t.size = i;
        blank = ztk_blank_size(rest);
    }
    return trimmed(t);
}

/* Quotes may stand round the name, or round the whole rule. False if they are not closed, or stand anywhere else. */
static bool find_rule(bool is_name, text *t)
{
    text quoted;
    text rest;
    if (!split_quoted(*t, &quoted, &rest)) {
        *t = before_comment(*t, 0);
        return !starts_with(*t, "\"") && !starts_with(*t, "'");
    }
    bool is_whole = before_comment(rest, 0).size == 0;
    *t = is_whole ? quoted : before_comment(*t, (size_t)(rest.data - t->data));
    return is_whole || !is_name;
}

bool split_rule_line(text line, const rule_word *words, const char **found, text *value, error *e)
{
    *found = NULL;
    line = trimmed(line);
    if (line.size == 0 || line.data[0] == '#' || starts_with(line, "//"))
        return true;
    /* A line may also be written as the option would be. */
    text word = starts_with(line, "--") ? after(line, 2) : line;
    size_t size = 0;
    while (size < word.size && ztk_blank_size(after(word, size)) == 0 && word.data[size] != '=')
        size++;
    *value = trimmed(after(word, size + (size < word.size && word.data[size] == '=')));
    int shown = (int)min_u64(line.size, 200);
    if (memchr(line.data, '\0', line.size))
        return fail(e, "cannot read the rule \"%.*s\": it holds a NUL; save the file as UTF-8", shown, line.data);
    for (const rule_word *each = words; each->word; each++) {
        if (!is_word((text){word.data, size}, each->word))
            continue;
        *found = each->word;
        return find_rule(each->takes_name, value) ||
               fail(e, "cannot read the rule \"%.*s\": quotes must stand around the name or the whole rule", shown,
                    line.data);
    }
    bytes list = {0};
    for (const rule_word *each = words; each->word; each++)
        bytes_printf(&list, "%s%s", each == words ? "" : each[1].word ? ", " : " or ", each->word);
    fail(e, "cannot read the rule \"%.*s\": it must begin with %s", shown, line.data, bytes_c_string(&list));
    ztk_bytes_free(&list);
    return false;
}

void rule_set_free(rule_set *set)
{
    vec_free(&set->rules);
    arena_free(&set->texts);
}
