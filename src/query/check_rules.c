/* Reading rules. A name may hold any character, so a budget is read from its end. */
#include "base/units.h"
#include "query/check.h"

#include <math.h>
#include <strings.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

const char *const rule_kind_names[RULE_KINDS] = {"zone", "counter", "budget"};

static bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\r' || c == '\n';
}

static text after(text t, size_t size)
{
    return (text){t.data + size, t.size - size};
}

static text trimmed(text t)
{
    while (t.size > 0 && is_blank(t.data[0]))
        t = after(t, 1);
    while (t.size > 0 && is_blank(t.data[t.size - 1]))
        t.size--;
    return t;
}

static bool is_word(text t, const char *word)
{
    return t.size == strlen(word) && strncasecmp(t.data, word, t.size) == 0;
}

static bool parse_statistic(rule *r, text word, arena *texts)
{
    static const struct {
        const char *name;
        statistic statistic;
    } names[] = {{"count", STAT_COUNT}, {"calls", STAT_COUNT}, {"total", STAT_TOTAL},
                 {"self", STAT_SELF},   {"mean", STAT_MEAN},   {"stddev", STAT_STDDEV},
                 {"min", STAT_MIN},     {"max", STAT_MAX},     {"median", STAT_PERCENTILE}};
    r->statistic_name = word;
    r->millionths = 500000;
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        r->statistic = names[i].statistic;
        if (is_word(word, names[i].name))
            return true;
    }
    double percent;
    if (word.size < 2 || (word.data[0] | ' ') != 'p' ||
        !parse_percent(arena_copy(texts, after(word, 1)).data, &percent) || percent > 100)
        return false;
    r->statistic = STAT_PERCENTILE;
    r->millionths = (uint32_t)lround(percent * 10000);
    return r->millionths > 0;
}

/* `rest` starts at the sign, and ends in a NUL. */
static bool parse_comparison(rule *r, const char *rest, error *e)
{
    static const struct {
        const char *sign;
        unsigned comparison;
    } signs[] = {{"<=", MAY_BE_BELOW | MAY_EQUAL},
                 {">=", MAY_BE_ABOVE | MAY_EQUAL},
                 {"==", MAY_EQUAL},
                 {"<", MAY_BE_BELOW},
                 {">", MAY_BE_ABOVE},
                 {"=", MAY_EQUAL}};
    for (size_t i = 0; i < COUNT_OF(signs) && r->comparison == 0; i++) {
        if (strncmp(rest, signs[i].sign, strlen(signs[i].sign)) == 0) {
            r->comparison = signs[i].comparison;
            rest += strlen(signs[i].sign);
        }
    }
    if (r->comparison == 0)
        return fail(e, "it has no comparison; write ZONE:STATISTIC<LIMIT, such as 'draw:p99<2ms'");
    rest += strspn(rest, " \t");
    if (r->statistic == STAT_COUNT)
        return parse_count(rest, &r->limit) || fail(e, "\"%s\" is not a whole number", rest);
    int64_t limit_ns = 0;
    if (!parse_duration(rest, &limit_ns) || limit_ns < 0)
        return fail(e, "\"%s\" is not a time with a unit, such as 250us, 1.5ms or 2s", rest);
    r->limit = (uint64_t)limit_ns;
    return true;
}

static bool parse_rule(rule *r, arena *texts, error *e)
{
    const char *given = r->given.data;
    if (memchr(given, '\0', r->given.size))
        return fail(e, "it holds a NUL; a rules file is UTF-8 text");
    const char *colon = r->kind == RULE_BUDGET ? strrchr(given, ':') : NULL;
    if (r->kind == RULE_BUDGET && !colon)
        return fail(e, "it has no colon; write ZONE:STATISTIC<LIMIT, such as 'draw:p99<2ms'");
    const char *sign = r->kind == RULE_ZONE ? given + r->given.size : colon ? colon : given;
    sign += strcspn(sign, "<>=");
    r->name = r->kind == RULE_ZONE ? r->given : trimmed((text){given, (size_t)((colon ? colon : sign) - given)});
    if (r->name.size == 0)
        return fail(e, "it has no name");
    text word = colon ? trimmed((text){colon + 1, (size_t)(sign - colon - 1)}) : text_of("count");
    if (!parse_statistic(r, word, texts))
        return fail(
            e,
            "\"%.*s\" is not one of: count, total, self, mean, stddev, min, max, median, or a percentile such as p99",
            (int)min_u64(word.size, 100), word.data);
    return (!colon && !*sign) || parse_comparison(r, sign, e);
}

bool rule_add(rule_set *set, rule_kind kind, text given, error *e)
{
    rule r = {.kind = kind, .given = arena_copy(&set->texts, kind == RULE_ZONE ? given : trimmed(given))};
    error cause;
    if (!parse_rule(&r, &set->texts, &cause))
        return fail(e, "cannot read the %s rule \"%.200s\": %.500s", rule_kind_names[kind], r.given.data,
                    cause.message);
    *vec_add(&set->rules) = r;
    return true;
}

/* What stands in quotes, or else before a comment. False if something follows the quotes, or they are not closed. */
static bool unquote(text *t)
{
    if (t->size == 0 || (t->data[0] != '"' && t->data[0] != '\'')) {
        for (size_t i = 0; i < t->size; i++) {
            if (t->data[i] == '#' && (i == 0 || is_blank(t->data[i - 1])))
                t->size = i;
        }
        *t = trimmed(*t);
        return true;
    }
    const char *end = memchr(t->data + 1, t->data[0], t->size - 1);
    text rest = end ? trimmed(after(*t, (size_t)(end + 1 - t->data))) : *t;
    if (end)
        *t = (text){t->data + 1, (size_t)(end - t->data - 1)};
    return end && (rest.size == 0 || rest.data[0] == '#');
}

bool rule_add_line(rule_set *set, text line, error *e)
{
    if (line.size >= 3 && memcmp(line.data, BYTE_ORDER_MARK, 3) == 0)
        line = after(line, 3);
    line = trimmed(line);
    if (line.size == 0 || line.data[0] == '#')
        return true;
    /* A line may also be written as the option would be. */
    text word = line.size > 2 && memcmp(line.data, "--", 2) == 0 ? after(line, 2) : line;
    size_t size = 0;
    while (size < word.size && !is_blank(word.data[size]) && word.data[size] != '=')
        size++;
    text given = trimmed(after(word, size + (size < word.size)));
    for (rule_kind kind = 0; kind < RULE_KINDS; kind++) {
        if (is_word((text){word.data, size}, rule_kind_names[kind]))
            return unquote(&given)
                       ? rule_add(set, kind, given, e)
                       : fail(e, "cannot read the rule \"%.*s\": quotes must stand around all that follows \"%s\"",
                              (int)min_u64(line.size, 200), line.data, rule_kind_names[kind]);
    }
    return fail(e, "cannot read the rule \"%.*s\": it must begin with zone, counter or budget%s",
                (int)min_u64(line.size, 200), line.data,
                memchr(line.data, '\0', line.size) ? ", in UTF-8 and not UTF-16" : "");
}

void rule_set_free(rule_set *set)
{
    vec_free(&set->rules);
    arena_free(&set->texts);
}
