/* Prints what <zonetick/trace.h> gives, as JSON.
 *
 *   read_trace TRACE info | misuse
 *   read_trace TRACE events|stats KINDS [from=NS] [to=NS] [thread=NAME] [name=TEXT] [exact=1] [stop=COUNT] */
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zonetick/trace.h>

/* Each byte stands as the character of its number. */
static void put_bytes(const char *data, size_t size)
{
    putchar('"');
    for (size_t i = 0; i < size; i++)
        printf(data[i] >= ' ' && data[i] <= '~' && !strchr("\"\\", data[i]) ? "%c" : "\\u%04x", (unsigned char)data[i]);
    putchar('"');
}

static void put_string(const char *before, const char *string)
{
    fputs(before, stdout);
    put_bytes(string, strlen(string));
}

#define STRING(from, member) put_string(", \"" #member "\": ", (from)->member)
#define WHOLE(from, member) printf(", \"" #member "\": %" PRId64, (int64_t)(from)->member)
#define REAL(from, member) \
    (isfinite((from)->member) ? printf(", \"" #member "\": %.17g", (from)->member) : printf(", \"" #member "\": null"))

static long visited, stop_after = -1;

static int put_event(void *context, const ztk_event *e)
{
    (void)context;
    printf("%s{\"kind\": %d, \"text\": ", visited ? ",\n" : "", (int)e->kind);
    put_bytes(e->text, e->text_size);
    STRING(e, name), STRING(e, function), STRING(e, file), STRING(e, process), STRING(e, thread), STRING(e, parent);
    WHOLE(e, state), WHOLE(e, line), WHOLE(e, color), WHOLE(e, depth), WHOLE(e, time_ns), WHOLE(e, duration_ns);
    WHOLE(e, self_ns), WHOLE(e, id), WHOLE(e, amount), REAL(e, value);
    printf(", \"arguments\": {");
    for (size_t i = 0; i < e->argument_count; i++) {
        put_string(i ? ", " : "", e->arguments[i].key);
        put_string(": ", e->arguments[i].value);
    }
    printf("}}");
    return ++visited == stop_after;
}

static int put_events(ztk_trace *trace, uint32_t kinds, const ztk_filter *filter)
{
    printf("{\"rows\": [");
    int result = ztk_trace_walk(trace, kinds, filter, put_event, NULL);
    printf("], \"result\": %d}\n", result);
    return result >= 0;
}

static int put_stats(ztk_trace *trace, uint32_t kind, const ztk_filter *filter)
{
    ztk_stats *stats = ztk_trace_stats(trace, (ztk_event_kind)kind, filter);
    if (!stats)
        return 0;
    printf("{\"rows\": [");
    for (size_t i = 0; i < stats->row_count; i++) {
        const ztk_stats_row *r = stats->rows[i];
        put_string(i ? ",\n{\"name\": " : "{\"name\": ", r->name);
        STRING(r, function), STRING(r, file), WHOLE(r, line), WHOLE(r, count), WHOLE(r, total_ns), WHOLE(r, self_ns);
        REAL(r, mean), REAL(r, deviation), REAL(r, min), REAL(r, p50), REAL(r, p90), REAL(r, p99), REAL(r, max);
        putchar('}');
    }
    putchar(']');
    WHOLE(stats, complete), WHOLE(stats, lost_events), WHOLE(stats, unfinished_zones);
    puts("}");
    ztk_stats_free(stats);
    return 1;
}

static int put_info(ztk_trace *trace)
{
    const ztk_trace_info *i = ztk_trace_check(trace);
    printf("{\"complete\": %s", i->complete ? "true" : "false");
    WHOLE(i, duration_ns), WHOLE(i, processes), WHOLE(i, threads), WHOLE(i, zones), WHOLE(i, unfinished_zones);
    WHOLE(i, spans), WHOLE(i, frames), WHOLE(i, messages), WHOLE(i, lost_events);
    return puts("}") >= 0;
}

static void put_refusal(int refused)
{
    puts(refused ? ztk_trace_error() : "accepted");
}

static int read_meanwhile(void *trace, const ztk_event *e)
{
    put_refusal(!ztk_trace_stats(trace, e->kind, NULL));
    return 1;
}

static int misuse(ztk_trace *trace)
{
    put_refusal(!ztk_trace_open(NULL));
    put_refusal(!ztk_trace_check(NULL));
    put_refusal(ztk_trace_walk(trace, ZTK_EVENT_ALL, NULL, NULL, NULL) < 0);
    put_refusal(!ztk_trace_stats(trace, ZTK_EVENT_ZONE, &(ztk_filter){0}));
    put_refusal(!ztk_trace_stats(trace, ZTK_EVENT_MESSAGE, NULL));
    ztk_trace_close(NULL);
    ztk_stats_free(NULL);
    return ztk_trace_walk(trace, ZTK_EVENT_ZONE, NULL, read_meanwhile, trace) == 1;
}

static void take_setting(const char *setting, ztk_filter *filter)
{
    const char *value = setting + strcspn(setting, "=") + 1;
    int64_t number = strtoll(value, NULL, 10);
    filter->from_ns = strncmp(setting, "from=", 5) == 0 ? number : filter->from_ns;
    filter->to_ns = strncmp(setting, "to=", 3) == 0 ? number : filter->to_ns;
    filter->thread = strncmp(setting, "thread=", 7) == 0 ? value : filter->thread;
    filter->name = strncmp(setting, "name=", 5) == 0 ? value : filter->name;
    filter->exact |= strncmp(setting, "exact=", 6) == 0;
    stop_after = strncmp(setting, "stop=", 5) == 0 ? (long)number : stop_after;
}

int main(int argc, char **argv)
{
    if (argc < 3)
        return 2;
    ztk_filter filter = ZTK_FILTER_INIT;
    for (int i = 4; i < argc; i++)
        take_setting(argv[i], &filter);
    setlocale(LC_NUMERIC, "");
    ztk_trace *trace = ztk_trace_open(argv[1]);
    int done = 0;
    if (trace && argc == 3)
        done = (strcmp(argv[2], "info") == 0 ? put_info : misuse)(trace);
    else if (trace)
        done = (strcmp(argv[2], "stats") == 0 ? put_stats : put_events)(trace, (uint32_t)strtol(argv[3], NULL, 0),
                                                                        &filter);
    if (!done)
        fprintf(stderr, "%s\n", ztk_trace_error());
    ztk_trace_close(trace);
    return !done;
}
