# shellcheck shell=bash
# `zonetick cc` and `record --functions`. Most tests run with each way of getting hooks.

programs=$SOURCE/tests/functions
with_marks=(-DZONETICK_ENABLE "$BUILD/libzonetick.a")

# each_compiler FUNCTION calls it with `cc` and `cxx` set to each.
each_compiler() {
    local way
    for way in 'zonetick cc gcc' "zonetick cc $CLANG" 'gcc -g -finstrument-functions'; do
        echo "with $way" >&2
        read -ra cc <<<"$way -O2 -I$SOURCE/include -pthread"
        cxx=("${cc[@]}" -std=c++14)
        "$@"
    done
}

build_calls() {
    quietly "${cc[@]}" "$programs/calls.c" "$@" -o calls
    [[ ! -s quietly.log ]] || fail "the compiler said: $(cat quietly.log)"
}

# nests SCENE OBJECT expects those counts by parent and name, beside the scene's own and main's.
nests() {
    record --functions --no-cull -- ./calls "$1"
    stats t.ztk --by parent "parents == {\"null/main\": 1, \"main/$1\": 1} + $2"
    info t.ztk clean
}

sound_nesting() {
    build_calls
    exits 0 ./calls registers
    nests plain '{"plain/ends_in_a_call": 1000, "ends_in_a_call/leaf": 1000, "plain/leaf": 1, "plain/ends_in_a_nap": 1,
        "plain/recurse": 1, "recurse/recurse": 199, "recurse/leaf": 1}'
    stats t.ztk "row(\"ends_in_a_nap\") | .total_ns >= 30e6 and (.file | endswith(\"/calls.c\"))
        and (.line - $(grep -n 'void ends_in_a_nap' "$programs/calls.c" | cut -d: -f1) | . == 0 or . == 1)"
    local integers='"registers/of_integers": 20000, "registers/of_reals": 20000, "registers/of_long_reals": 20000'
    nests registers "{$integers}"
    ZONETICK_CLOCK=monotonic nests registers "{$integers}"

    nests jumps '{"jumps/lands": 2, "lands/recurse": 2, "recurse/recurse": 4, "recurse/jump_out": 2, "lands/leaf": 2}'
    stats t.ztk 'row("lands").self_ns >= 60e6'
    nests signals '{"signals/lands": 2, "lands/recurse": 2, "recurse/recurse": 4, "recurse/raise_signal": 2,
        "raise_signal/handler": 2, "handler/jump_out": 1, "lands/leaf": 2}'
    stats t.ztk 'row("lands").self_ns >= 60e6'

    nests exits '{"null/leaver": 1, "leaver/leaves_thread": 1, "exits/quits": 1, "quits/leaf": 1}'

    # A handler that interrupts a hook is not recorded, and that is counted.
    record --functions --no-cull -- ./calls storm
    local calls handled
    read -r calls handled <out
    stats t.ztk --by parent "parents[\"storm/ends_in_a_call\"] == $calls and parents[\"ends_in_a_call/leaf\"] == $calls
        and ([.rows[] | select(.name == \"handler\").count] | add) + .lost_events >= $handled"
    info t.ztk '.problems == [] and .unfinished_zones == 0'

    record --functions --no-cull -- ./calls leaps
    stats t.ztk 'row("ends_in_a_nap").count == 1'

    record --functions --no-cull -- ./calls threads 5000
    stats t.ztk --by thread '[.rows[] | select(.name == "leaf").count] == [range(8) | 5000]'
    record --functions -- ./calls forks
    stats t.ztk --by process '[.rows[] | select(.name == "leaf").count] | sort == [3, 7]'
    info t.ztk clean
    record --functions -- ./calls too_deep
    stats t.ztk --by parent 'parents["too_deep/ends_in_a_call"] == 1 and parents["recurse/recurse"] == 16381 and .lost_events > 0'
}

test_calls_nest_soundly() {
    each_compiler sound_nesting
}

with_marked_zones() {
    build_calls "${with_marks[@]}"
    nests marked '{"marked/outer": 1, "outer/has_a_zone": 5, "has_a_zone/inner": 5, "inner/leaf": 5}'
    nests fibers '{"null/in_fiber": 1, "in_fiber/yields": 3, "yields/leaf": 3, "fibers/ends_in_a_call": 4, "ends_in_a_call/leaf": 4}'
    record --functions -- ./calls exits
    stats t.ztk 'row("quits").count == 1 and .unfinished_zones == 3'
    record --functions -- ./calls crossing
    stats t.ztk --by parent 'parents | .["across/leaf"] == 2 and .["crossing/ends_in_a_call"] == 2 and .["crossing/across"] == 2'
    info t.ztk 'kinds == {crossed_by_zone: 2}'
}

test_functions_nest_with_marked_zones() {
    each_compiler with_marked_zones
}

coroutines() {
    quietly "${cc[@]}" "$programs/coroutines.c" -o coroutines
    record --functions -- ./coroutines unseen
    info t.ztk 'kinds | keys == ["unmarked_fiber"]'
    stats t.ztk --by parent 'parents | .["schedules/naps"] == 8 and .["yields/naps"] == null'
    exits 1 zonetick check t.ztk --budget 'body:max<1s'
    [[ $(uname -m) == x86_64 ]] || return 0
    local scene
    for scene in apart within threads; do
        record --functions -- ./coroutines $scene
        info t.ztk clean
        stats t.ztk --by parent 'parents | .["null/body"] == 2 and .["body/yields"] == 6 and .["schedules/naps"] == 8'
        stats t.ztk 'row("yields") | .suspended_ns >= 6 * 60e6 and .suspended_ns <= .total_ns'
    done
    record --functions -- ./coroutines repeats
    stats t.ztk --by parent 'parents == {"null/main": 1, "main/repeats": 1, "repeats/naps": 4, "repeats/goes_back": 4}'
    record --functions -- ./coroutines jumps
    stats t.ztk --by parent 'parents | .["null/main"] == 1 and .["main/naps"] == 1'
    record --heap -- ./coroutines threads
}

test_coroutines_that_nobody_marked_are_followed_or_flagged() {
    each_compiler coroutines
}

# gate_fails STATUS FAILURE WORD...
gate_fails() {
    exits "$1" zonetick check --json "${@:3}"
    holds out "[.rows[].failure | values] | index(\"$2\")"
}

test_no_rule_passes_on_calls_that_were_inlined() {
    cat >inlined.cpp <<'END'
volatile int sink;
namespace game { struct Audio { static inline __attribute__((always_inline)) void reload() { sink = 1; } }; }
static inline __attribute__((always_inline)) void sometimes() { sink = 2; }
static inline __attribute__((always_inline)) void unused() { sink = 3; }
namespace { struct Cache { inline __attribute__((always_inline)) void miss() { sink = 4; } }; }
__attribute__((noinline)) void never_called() { unused(); }
__attribute__((noinline)) void update() { game::Audio::reload(); sometimes(); Cache().miss(); }
void (*volatile pointer)() = sometimes;
int main() { update(); pointer(); }
END
    local compiler name
    for compiler in "$CLANG" g++; do
        quietly zonetick cc "$compiler" -O2 inlined.cpp -o inlined
        record --functions -- ./inlined
        for name in Cache::miss reload Audio::reload 'game::Audio::reload()'; do
            gate_fails 1 zone_inlined t.ztk --zone main --never "$name"
        done
        has out 'inlined into \"update\"'
        gate_fails 1 zone_inlined t.ztk --budget 'sometimes:count<=1'
        gate_fails 1 zone_inlined t.ztk --budget 'sometimes:max<1s'
        gate_fails 1 zone_inlined t.ztk --zone reload
        exits 0 zonetick check t.ztk --zone sometimes --never unused --never Video::reload --budget 'sometimes:count>=1'
        stats t.ztk 'row("sometimes").inlined_into == "update" and row("update").inlined_into == null'
    done
    exits 0 zonetick trim t.ztk --from 1ns -o part.ztk
    gate_fails 1 zone_inlined part.ztk --zone main --never reload
    record --functions --keep 1M -- ./inlined
    gate_fails 1 zone_inlined t.1.ztk --zone main --never reload
    gate_fails 1 zone_inlined --zone main --never reload --functions --skip update -- ./inlined

    # These hooks are in the inlined calls too.
    quietly g++ -O2 -g -finstrument-functions inlined.cpp -o hooked
    exits 0 zonetick check --budget 'sometimes:count==2' --functions -- ./hooked

    strip -g inlined
    gate_fails 1 no_debug_info --zone main --never reload --functions -- ./inlined

    # A marked zone sees every call.
    sed 's/sink = 1;/ZTK_ZONE("reload");/' inlined.cpp >marked.cpp
    quietly zonetick cc g++ -O2 -I"$SOURCE/include" -include zonetick.h marked.cpp "${with_marks[@]}" -o marked
    exits 0 zonetick check --budget 'reload:count==1' --functions -- ./marked
}

test_check_records_what_record_can() {
    quietly zonetick cc gcc -O2 -I"$SOURCE/include" -pthread "$programs/calls.c" -o calls
    gate_fails 1 zone_culled --functions --budget 'leaf:count==1000000' -- ./calls culls
    exits 0 zonetick check --functions --no-cull --budget 'leaf:count==1000000' -- ./calls culls
    exits 0 zonetick check --heap --waits --budget 'heap:allocations>0' -o t.ztk -- ./calls threads 1
    stats t.ztk --of waits 'row("usleep").count == 8'
    gate_fails 3 not_enabled --functions --zone main -- true
    exits 2 zonetick check t.ztk --zone main --heap
    has err 'goes with -- PROGRAM'
}

test_each_report_marks_a_culled_row() {
    cat >hot.c <<'END'
#include <stdlib.h>
#include <unistd.h>
void *volatile block;
__attribute__((noinline)) void hot(int turn) { if (turn == 0) { block = malloc(1); usleep(100); } }
int main(void) { for (int i = 0; i < 3000000; i++) hot(i); block = malloc(1); usleep(100); }
END
    quietly zonetick cc gcc -O2 hot.c -o hot
    record --functions --heap --waits -- ./hot
    local from report
    from=$(zonetick stats t.ztk --json | jq -e '.rows[] | select(.name == "hot").culled_from_ns')
    for report in 'memory --by zone' 'waits --by zone' critical-path 'zones --by stack'; do
        read -ra report <<<"$report"
        stats t.ztk --of "${report[@]}" "[.rows[] | select(.culled) | [.parent // .name, .culled_from_ns]] | unique == [[\"hot\", $from]]"
        exits 0 zonetick stats t.ztk --of "${report[@]}"
        has out 'Culled from'
    done
    same "$(zonetick sql t.ztk --csv 'SELECT DISTINCT name FROM stats_critical_path WHERE culled' | tail -n +2 | tr -d '"\r')" hot
    stats t.ztk --of waits --zone hot ".culled_from_ns == $from"
    exits 0 zonetick explain t.ztk main
    has out 'hot (culled from '
    report_holds explain t.ztk main "[.phases[] | select(.culled_from_ns == $from).name] == [\"hot\"] and .culled_from_ns == null"
    report_holds explain t.ztk hot ".culled_from_ns == $from"
}

classes() {
    quietly "${cxx[@]}" -c -DSECOND "$programs/classes.cpp" -o second.o
    quietly "${cxx[@]}" "$programs/classes.cpp" second.o "${with_marks[@]}" -lstdc++ -Wl,--gc-sections,-z,now,--fatal-warnings -o classes
    record --functions -- ./classes
    stats t.ztk 'counts(.qualified_name) | .["game::Audio::update"] == 3 and .["game::Audio::operator<"] == 1
        and .["game::Audio::operator int"] == 1 and .["main::operator()"] == 1 and (keys | any(startswith("ztk")) | not)'
    stats t.ztk --by parent 'parents | .["catches/guards"] == 2 and .["passes_on/marked"] == 2 and .["marked/throws"] == 2
        and .["guards/~Guard"] == 2 and .["main/catches"] == 2'
    stats t.ztk 'row("catches").self_ns >= 60e6'
    info t.ztk clean
    exits 0 zonetick check t.ztk --budget 'Audio::update:count==3'
}

test_cpp_has_plain_names_and_exceptions_end_calls() {
    each_compiler classes
}

test_a_thunk_that_holds_its_function_has_its_name() {
    cat >thunk.cpp <<'END'
volatile int sink;
struct First { virtual void one() {} };
struct Second { virtual void two() = 0; };
struct Both : First, Second { void two() override { sink = 1; } };
int main() { Both both; Second *volatile second = &both; second->two(); }
END
    quietly zonetick cc g++ -O2 -fno-devirtualize thunk.cpp -o thunk
    record --functions -- ./thunk
    stats t.ztk 'counts(.qualified_name)["Both::two"] == 1'
    exits 1 zonetick check t.ztk --zone main --never Both::two
}

plugins() {
    build_calls
    local name
    for name in one two; do
        quietly "${cc[@]}" -shared -fPIC -DNAME=in_$name "$programs/library.c" -o lib$name.so
    done
    record --functions -- ./calls plugins ./libone.so ./libtwo.so
    stats t.ztk --by parent 'parents | .["library_entry/in_one"] == 3 and .["library_entry/in_two"] == 3 and .["plugins/library_starts"] == 6'
    record --functions --only 'libtwo*' -- ./calls plugins ./libone.so ./libtwo.so
    stats t.ztk 'counts == {library_starts: 3, library_entry: 3, in_two: 3} and any(.not_recorded[]; .name == "in_one")'
}

test_plugins_keep_their_own_names_and_can_be_chosen() {
    each_compiler plugins
}

culling() {
    build_calls
    record --functions -- ./calls culls
    stats t.ztk '(row("leaf") | .culled and .count < 1000000) and (row("lengthy") | .count == 20000 and (.culled | not))'
    # The call that was open when its function was culled still ends where it did.
    stats t.ztk '(row("mostly_short") | .culled and .max_ns >= 60e6) and row("culls").self_ns >= 30e6'
    info t.ztk clean
    exits 1 zonetick check t.ztk --budget 'leaf:mean<1s'
    record --functions -- ./calls threads 2000000
    stats t.ztk 'row("leaf").culled and row("ends_in_a_call").culled and row("ends_in_a_nap").count == 8'
    stats t.ztk --by parent 'all(.rows[] | select(.name == "ends_in_a_nap"); .parent == "worker")'
    info t.ztk clean
    record --functions --no-cull -- ./calls culls
    stats t.ztk 'row("leaf").count == 1000000 and (any(.rows[]; .culled) | not)'
}

test_short_frequent_functions_are_culled() {
    each_compiler culling
}

choosing() {
    build_calls "${with_marks[@]}"
    record --functions='has_*,leaf' -- ./calls marked
    stats t.ztk --by parent 'parents == {"null/outer": 1, "outer/has_a_zone": 5, "has_a_zone/inner": 5, "inner/leaf": 5}'
    record --functions --skip leaf,outer -- ./calls marked
    stats t.ztk 'counts == {main: 1, marked: 1, has_a_zone: 5, inner: 5} and [.not_recorded[].name] == ["leaf", "outer"]'
    record --functions --no-cull --only functions/calls.c --skip leaf -- ./calls threads 10000
    stats t.ztk 'counts == {main: 1, threads: 1, worker: 8, ends_in_a_call: 80000, ends_in_a_nap: 8}'
    exits 1 zonetick check t.ztk --zone main --never leaf
}

test_patterns_choose_functions() {
    each_compiler choosing
}

test_many_skipped_functions_are_counted_and_not_listed() {
    local i
    for i in {1..30}; do
        echo "__attribute__((constructor)) static void early_$i(void) {}"
    done >many.c
    echo 'int main(void) { return 0; }' >>many.c
    quietly zonetick cc gcc many.c -o many
    record --functions --only main -- ./many
    exits 0 zonetick stats t.ztk --limit 3
    has out '30 zones skipped'
    same "$(grep -c 'early_\|not shown' out)" 0
    stats t.ztk '.not_recorded | length == 30'
}

test_the_trace_needs_no_binary_even_under_keep() {
    quietly zonetick cc gcc -O2 -I"$SOURCE/include" -pthread "$programs/calls.c" -o calls
    record --functions --keep 1M -- ./calls culls
    cp calls stripped
    strip stripped
    rm calls
    stats t.1.ztk 'row("culls").line > 0 and any(.not_recorded[]; .name == "leaf")'
    exits 0 zonetick export t.1.ztk --format chrome -o t.json
    has t.json '"culls"'
    record --functions -- ./stripped plain
    stats t.ztk 'all(.rows[]; .name | startswith("stripped+0x")) and any(.rows[]; .count == 1002)'
}

test_a_program_without_hooks_is_told_so() {
    exits 125 zonetick record --functions -o t.ztk -- true
    has err 'no function was recorded'
    record --functions -- chosen
    has err 'zonetick cc'
}

test_unusual_options_still_give_hooks() {
    local options
    for options in '-O0 -pipe' '-Os -no-pie -fno-pie' '-O2 -flto' '-O1 -Wl,--build-id=none' '-O2 -masm=intel' '-O2 -fcf-protection -fno-plt' \
        '-O2 -mcmodel=large' '-O3 -ffunction-sections -Wl,--gc-sections'; do
        [[ $(uname -m) == x86_64 || $options != *-m* && $options != *-fcf* ]] || continue
        read -ra cc <<<"zonetick cc gcc $options -I$SOURCE/include -pthread"
        build_calls
        nests jumps '{"jumps/lands": 2, "lands/recurse": 2, "recurse/recurse": 4, "recurse/jump_out": 2, "lands/leaf": 2}'
    done
    quietly zonetick cc zonetick cc gcc "$SOURCE/examples/functions/queens.c" -o queens
    record --functions -- ./queens 5
    stats t.ztk 'row("solve").count == 2'
    same "$(zonetick cc gcc --version)" "$(gcc --version)"
    same "$(echo 'no_instrument_function' | zonetick cc "$CLANG" -E -P -)" no_instrument_function
    exits 1 zonetick cc gcc -c missing.c
    exits 127 zonetick cc no-such-compiler a.c
    exits 2 zonetick cc true a.c
    has err 'neither gcc nor clang'
}

# gcov counts by its own means, in a build of its own.
test_cmake_builds_the_example_and_counts_agree_with_gcov() {
    local example=$SOURCE/examples/functions
    quietly gcc --coverage "$example/queens.c" -o queens
    quietly ./queens 7
    gcov --json-format --stdout queens.gcda | jq '[.files[].functions[] | {(.name): .execution_count}] | add' >gcov.json
    build_project "$example" launched '-DCMAKE_C_COMPILER_LAUNCHER=zonetick;cc'
    CC="zonetick cc $CLANG" build_project "$example" named
    for folder in launched named; do
        record --functions --no-cull -- $folder/queens 7
        stats t.ztk "counts == $(cat gcov.json) and row(\"is_safe\").count > 1000"
    done
}
