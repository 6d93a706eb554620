#include "cli/gate_options.h"

#include "base/text_file.h"
#include "base/units.h"

#include <strings.h>

enum { RULES_LIMIT_BYTES = 64 << 20 };

static bool take_accepted(omission_set *accepted, const char *value, error *e)
{
    omission_kind kind = omission_named(value);
    omission_set named = kind < OMISSION_KINDS                    ? OMISSION_BIT(kind)
                         : strcmp(value, "other_setup") == 0      ? ACCEPT_OTHER_SETUP
                         : strcmp(value, "failed_processes") == 0 ? ACCEPT_FAILED_PROCESSES
                                                                  : 0;
    *accepted |= named;
    return named != 0 || fail(e,
                              "cannot accept \"%.200s\": give other_setup, failed_processes, or a kind of omission "
                              "such as flagged_zones, "
                              "unfinished_zones, killed_processes or lost_events",
                              value);
}

static bool take_rule(const rule_reader *reader, const char *word, const char *value, bool from_file, error *e)
{
    asked_range *range = reader->range;
    if (strcmp(word, "accept") == 0)
        return take_accepted(reader->accepted, value, e);
    if (strcmp(word, "thread") == 0)
        return (range->thread = value) != NULL;
    if (strcmp(word, "from") != 0 && strcmp(word, "to") != 0)
        return reader->take(reader->context, word, value, from_file, e);
    if (!parse_duration(value, *word == 'f' ? &range->from_ns : &range->to_ns))
        return fail(e, "--%s \"%.200s\" is not a time with a unit, such as 250us, 1.5ms or 2s%s", word, value,
                    ztk_quantity_hint(value));
    return range->from_ns < range->to_ns || fail(e, "--from must be earlier than --to");
}

static void read_file_of_rules(const char *path, const rule_reader *reader)
{
    bytes contents = {0};
    error e;
    error told;
    bool has_rule = false;
    int code = read_text_file(path, RULES_LIMIT_BYTES, &contents);
    for (size_t start = 0, number = 1, end; code == 0 && start < contents.size; start = end + 1, number++) {
        for (end = start; end < contents.size && contents.data[end] != '\n';)
            end++;
        const char *word;
        text value;
        bool sound = split_rule_line((text){contents.data + start, end - start}, reader->words, &word, &value, &e) &&
                     (!word || take_rule(reader, word, arena_copy(reader->texts, value).data, true, &e));
        has_rule |= word || !sound;
        if (!sound && !fail(&told, "%s:%zu: %.800s", path, number, e.message))
            reader->complain(reader->context, "unreadable_rule", true, told.message);
    }
    if (code != 0)
        fail(&told, "cannot read the rules in %s: %s", path, strerror(code));
    else
        fail(&told, "nothing to check in %s: it holds no rule", path);
    if (!has_rule)
        reader->complain(reader->context, code != 0 ? "unreadable_rule" : "nothing_asked", true, told.message);
    ztk_bytes_free(&contents);
}

void read_rules(const arguments *given, const rule_reader *reader)
{
    vec_each (const given_option, each, &given->options) {
        if (strcmp(each->option->name, "rules") == 0)
            read_file_of_rules(each->value, reader);
    }
    vec_each (const given_option, each, &given->options) {
        for (const rule_word *known = reader->words; known->word; known++) {
            error e;
            if (strcmp(each->option->name, known->word) == 0 && !take_rule(reader, known->word, each->value, false, &e))
                reader->complain(reader->context, "unreadable_rule", false, e.message);
        }
    }
}

diff_figure figure_named(text name)
{
    diff_figure figure = 0;
    name = text_equal(name, text_of("median"))  ? text_of("p50")
           : text_equal(name, text_of("calls")) ? text_of("count")
                                                : name;
    while (figure < DIFF_FIGURES && !(name.size == strlen(diff_figure_names[figure]) &&
                                      strncasecmp(name.data, diff_figure_names[figure], name.size) == 0))
        figure++;
    return figure;
}

bool take_choice(run_choice *choice, diff_figure *figure, const char *word, const char *value, error *e)
{
    if (strcmp(word, "stat") != 0) {
        pattern_list *list = strcmp(word, "name") == 0 ? &choice->names : &choice->skipped;
        *vec_add(list) = value;
        return *value || fail(e, "--%s needs a name", word);
    }
    diff_figure named = figure_named(text_of(value));
    *figure = named < DIFF_FIGURES ? named : *figure;
    return named < DIFF_FIGURES ||
           fail(e, "--stat \"%.200s\" is not one of: mean, self, total, outermost, cpu, count, p50, p90, p99", value);
}

void say_complaint(void *status, const char *failure, bool from_file, const char *message)
{
    (void)failure;
    say("%s", message);
    *(int *)status = from_file && *(int *)status != EXIT_USAGE ? EXIT_INPUT : EXIT_USAGE;
}
