# shellcheck shell=bash
# <zonetick/trace.h>, through read_trace, beside what the commands say.

zone=1 frame=2 span=4 message=16 plot=32 memory=64 lock=128 loss=1024

# `reads ARGUMENT... EXPRESSION` expects it to be true of what read_trace prints.
reads() {
    exits 0 read_trace "${@:1:$#-1}"
    holds out "${!#}"
}

test_a_walk_gives_each_kind_of_event_with_all_that_it_has() {
    record -- every_kind 2
    reads t.ztk events $zone '.result == 0 and ([.rows[] | .state] | sort) == [0, 0, 0, 1] and row("open").state == 1'
    holds out 'row("tab\t\u0027quote\u0027 back\\slash") | .text == "one\n\\N\r\u0000\u00ff" and .color == 1056816
        and .arguments == {"it\u0027s": "-9223372036854775808", request: "77"}
        and [.function, .process, .thread, .parent, .depth] == ["mark_each_thing", "every_kind", "main", "open", 1]'
    reads t.ztk events $((message | plot | memory | lock | span)) '[.rows[] | [.kind, .name, .text, .value, .amount]] == [
        [16, "warning", "careful", 0, 0], [32, "level", "", 0.1, 0], [32, "level", "", 0.3, 0], [32, "void", "", null, 0],
        [32, "void", "", null, 0], [64, "pool", "alloc", 0, 48], [64, "pool", "free", 0, 0], [128, "gate", "obtain", 0, 0],
        [128, "gate", "release", 0, 0], [4, "request", "", 0, 0]] and .rows[-1].id == 5'
    reads t.ztk events $frame '[.rows[].name] == ["frame"]'
}

test_statistics_agree_with_the_command_and_with_a_walk() {
    record -- every_kind 1000
    zonetick stats t.ztk --exact --json >command.json
    reads t.ztk stats $zone exact=1 "[.rows[] | [.name, .line, .count, .total_ns, .self_ns, .min, .p50, .p90, .p99, .max]]
        == $(jq '[.rows[] | [.name, .line, .count, .total_ns, .self_ns, .min_ns, .p50_ns, .p90_ns, .p99_ns, .max_ns]]' command.json)
        and .complete == 1 and .unfinished_zones == 1"
    reads t.ztk events $zone name=WORK "[.rows[].duration_ns] | sort | [length, add, .[499], .[989]]
        == $(jq '.rows[] | select(.name == "work") | [1000, .total_ns, .p50_ns, .p99_ns]' command.json)"
    reads t.ztk stats $plot '(row("level") | [.count, .min, .max] == [2, 0.1, 0.3]) and row("void").mean == null'
    reads t.ztk stats $span 'counts == {request: 1}'
    reads t.ztk stats $frame 'counts == {frame: 1}'
    reads t.ztk info ". as \$ours | $(zonetick info t.ztk --json) | . + \$ours == ."
}

test_filters_and_an_early_end() {
    record -- every_kind 1000
    reads t.ztk events -1 thread=worker '(.rows | length) == 1000'
    local from to
    read -r from to < <(jq -r '[.rows[100, 300] | .time_ns + .duration_ns] | @tsv' out)
    local count
    count=$(jq "[.rows[] | .time_ns + .duration_ns | select(. >= $from and . < $to)] | length" out)
    reads t.ztk events $zone from="$from" to="$to" thread=worker "(.rows | length) == $count"
    reads t.ztk stats $zone from="$from" to="$to" name=work "counts == {work: $count}"
    reads t.ztk events -1 stop=3 '.result == 1 and (.rows | length) == 3'
}

test_lost_events_and_damage_are_told() {
    record -- subject deep 17000
    reads t.ztk events $loss '([.rows[].amount] | add) == 1232 and .rows[0].name == "too_deep"'
    reads t.ztk stats $zone '.lost_events == 1232'
    record -- every_kind 1000
    truncate -s -30 t.ztk
    reads t.ztk info '.complete == false and .zones == 1001'
    reads t.ztk stats $zone '.complete == 0 and row("work").count == 1000'
}

test_errors_name_their_cause() {
    exits 1 read_trace absent.ztk info
    has err absent.ztk
    record -- every_kind
    exits 1 read_trace t.ztk events $zone thread=nobody
    has err 'no thread has the name or id "nobody"'
    exits 1 read_trace t.ztk stats $zone from=2 to=1
    has err 'must be earlier'
    exits 0 read_trace t.ztk misuse
    lacks out accepted
    same "$(sort -u out | wc -l)" 6
}

test_the_example_and_the_manual_build_with_the_installed_package() {
    skip_if_sanitized
    same "$(nm -D --defined-only "$BUILD/libzonetick-trace.so" | awk '{ print $3 }' | sort | xargs)" \
        'ztk_stats_free ztk_trace_check ztk_trace_close ztk_trace_error ztk_trace_open ztk_trace_stats ztk_trace_walk'
    cmake --install "$BUILD" --prefix prefix >/dev/null
    LD_LIBRARY_PATH=$(dirname "$(find "$PWD/prefix" -name libzonetick-trace.so)")
    export LD_LIBRARY_PATH
    # shellcheck disable=SC2016 # Markdown's quotes
    sed -n '/^```c$/,/^```$/{/^```/!p}' "$SOURCE/docs/library.md" >manual.c
    for program in "$SOURCE/examples/reading/slowest.c" manual.c; do
        # shellcheck disable=SC2046 # a list of words
        gcc -std=c99 -Wall -Wextra -Wpedantic -Werror "$program" -o "$(basename "$program" .c)" \
            $(PKG_CONFIG_PATH=$LD_LIBRARY_PATH/pkgconfig pkg-config --cflags --libs zonetick-trace)
    done
    record -- every_kind 1000
    zonetick stats t.ztk --exact --json >command.json
    exits 0 ./slowest t.ztk
    same "$(head -n 1 out)" "$(jq -r '.rows[0] | "\(.name): \(.count) calls, p99 \(.p99_ns) ns"' command.json)"
    has out "  $(jq '.rows[0].p99_ns' command.json) ns at "
    exits 0 ./manual
    has out 'work: 1000 calls'
    has out 'main: careful'
}

test_numbers_have_a_point_in_any_locale() {
    localedef -i de_DE -f ISO-8859-1 ./de_DE
    echo '[{"ph":"C","name":"level","ts":0,"args":{"n":1.5}}, {"ph":"X","name":"a","ts":0,"dur":1,"args":{"fill":0.25}}]' >t.json
    LOCPATH=$PWD LC_NUMERIC=de_DE exits 0 env -u LC_ALL read_trace t.json events $((zone | plot))
    # What the program prints for itself has its comma.
    has out '"value": 1,5'
    has out '"fill": "0.25"'
}

test_a_loss_in_an_import_has_its_cause() {
    echo '[{"ph":"X","name":"a","ts":0,"dur":1}, {"ph":"X"}]' >t.json
    reads t.json events $loss '[.rows[] | [.name, .amount]] == [["imported", 1]]'
}

test_a_call_that_runs_out_of_memory_fails_and_the_program_goes_on() {
    skip_if_sanitized
    record -- subject wide 20000 1 100000
    exits 0 short_of_memory t.ztk
    same "$(cut -c1-14 out | xargs)" 'opened out of memory memory ran out answered'
}
