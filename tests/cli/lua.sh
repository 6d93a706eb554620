# shellcheck shell=bash
# Lua, on every version.

scenes=$SOURCE/tests/lua/scenes.lua

# A C zone that a Lua error has jumped out of is found by where its handle lies on the stack.
export ASAN_OPTIONS=detect_stack_use_after_return=0

# Calls a function once for each version, which is $lua.
on_each() {
    for lua in lua5.1 lua5.3 lua5.4 luajit; do
        echo "On $lua" >&2
        "$@"
    done
}

play() {
    record -- "host_$lua" "$scenes" "$@"
}

line_here() {
    line_of ../lua/scenes.lua "$1"
}

markup() {
    play markup
    info t.ztk 'clean and .frames == 2'
    stats t.ztk --by parent 'parents == {"null/engine": 3, "engine/update": 3, "update/in C": 3, "in C/called back": 3,
        "null/one": 1, "one/line": 1, "null/ended by a helper": 1, "ended by a helper/ended in a return": 1}'
    stats t.ztk --by text "row(\"update\") | [.function, .file, .line, .text]
        == [\"update\", \"$scenes\", $(line_here '-- unnamed'), \"a\\u0000b\"]"
    stats t.ztk 'row("called back").function == "leaf" and (row("one").function | test("^scenes.lua:[0-9]+$"))'
    stats t.ztk --of plots '[.rows[] | [.name, .count, .max]] == [["height", 3, 4.5], ["width", 3, 3]]'
    stats t.ztk --of frames 'counts == {frame: 2}'
    messages t.ztk "[.rows[] | [.text, .line]] == [[\"hello\", $(line_here '-- the message')]]"
}

test_zones_come_from_the_script_and_nest_with_c() {
    on_each markup
}

recursion() {
    play recursion
    info t.ztk clean
    stats t.ztk --by parent 'parents == {"null/descend": 20001, "descend/descend": 20499}'
}

test_recursion_and_hot_loops() {
    on_each recursion
}

wrong_arguments() {
    play wrong_arguments
    info t.ztk 'clean and .zones == 1'
    exits 0 "host_$lua" "$scenes" wrong_arguments
}

test_wrong_arguments_raise_errors() {
    on_each wrong_arguments
}

off() {
    exits 0 "host_${lua}_off" "$scenes" does_nothing
    exits 0 "host_${lua}_off" "$scenes" coroutines
    exits 0 "host_${lua}_off" "$SOURCE/tests/lua/strip.lua"
    nm "$(command -v "host_${lua}_off")" >symbols
    ! grep -E ' [UT] ztk_' symbols || fail 'it uses the library'
    echo 'assert(host.strip("zonetick.frame()") == "zonetick.frame()")' >kept.lua
    exits 0 "host_$lua" kept.lua
}

test_with_the_switch_off_nothing_is_done_and_calls_are_stripped() {
    on_each off
}

skipped() {
    play skipped
    stats t.ztk --by parent 'parents == {"null/outer": 1, "outer/after an error": 1, "outer/returns": 1, "outer/C after a return": 1,
        "outer/after an error in C": 1, "outer/recovery": 1, "recovery/recovered": 1, "null/last": 1}'
    stats t.ztk --by text 'row("outer").text == "of outer"'
    info t.ztk ".unfinished_zones == 0 and ([.problems[] | select(.file == \"$scenes\") | [.kind, .line, .count]] | sort) == [
        [\"end_without_begin\", $(line_here '-- one too many'), 1],
        [\"missing_end\", $(line_here 'for an error'), 5], [\"missing_end\", $(line_here 'for a return'), 4],
        [\"missing_end\", $(line_here '"around C"'), 1]]"
}

test_a_skipped_end_flags_its_zone_and_no_other() {
    on_each skipped
}

every_frame() {
    play every_frame
    stats t.ztk --by parent 'parents == {"null/first": 300, "null/frame": 200, "frame/returns": 100}'
    info t.ztk 'kinds == {missing_end: 300} and .unfinished_zones == 0'
    play every_frame in_zones
    stats t.ztk --by parent 'parents == {"null/engine": 300, "engine/first": 300, "engine/frame": 200, "frame/returns": 100}'
    info t.ztk 'kinds == {missing_end: 300} and .unfinished_zones == 0'
    play names_that_vary
    info t.ztk '.zones == 1 and .flagged_zones == 20000 and .lost_events == 0'
}

test_a_mistake_in_every_frame_does_not_pile_up() {
    on_each every_frame
}

at_random() {
    record -- "host_$lua" "$SOURCE/tests/lua/random.lua"
    mv out wanted.json
    stats t.ztk --by parent "parents == $(jq -c .parents wanted.json)"
    info t.ztk "kinds == {missing_end: $(jq .flagged wanted.json)} and .unfinished_zones == 0"
}

test_random_mistakes_agree_with_the_scripts_own_account() {
    on_each at_random
}

reloaded() {
    play reloaded
    stats t.ztk '(.rows | length) == 20000 and all(.rows[]; .count == 1 and .function == "main chunk")'
}

test_scripts_that_come_and_go_keep_their_own_names() {
    lua=lua5.4 reloaded
    lua=luajit reloaded
}

coroutines() {
    play coroutines
    info t.ztk 'clean and .fibers == 2'
    stats t.ztk --by parent 'parents == {"null/main": 1, "main/between": 4, "main/also between": 4,
        "null/a": 1, "a/a step": 3, "a step/a in C": 3, "null/b": 1, "b/b step": 3, "b step/b in C": 3}'
    stats t.ztk 'row("a").suspended_ns >= 3e7 and row("b step").suspended_ns >= 3e7 and row("main").suspended_ns == 0'
    play resumed_from_c
    info t.ztk clean
    stats t.ztk --by parent 'parents == {"null/main": 1, "main/between": 4, "main/also between": 4, "main/resume": 4, "main/resume untold": 4,
        "null/a": 1, "a/a step": 3, "a step/a in C": 3, "null/b": 1, "b/b step": 3, "resume untold/b in C": 3}'
    stats t.ztk 'row("a").suspended_ns >= 3e7 and (row("b") | .suspended_ns == 0 and .total_ns >= 3e7)'
    play coroutines_within
    info t.ztk clean
    stats t.ztk --by parent 'parents == {"null/parent": 1, "parent/main": 1, "main/between": 4, "main/also between": 4,
        "null/a": 1, "a/a step": 3, "a step/a in C": 3}'
}

test_each_coroutine_keeps_its_own_zones() {
    on_each coroutines
}

coroutines_that_go_wrong() {
    play coroutines_that_go_wrong
    stats t.ztk --by parent 'parents == {"null/survives": 1, "survives/inside": 1, "null/after": 1}'
    info t.ztk 'kinds == {missing_end: 3} and .unfinished_zones == 400'
    exits 0 "host_${lua}_off" "$scenes" coroutine_manners
    mv out plain
    exits 0 "host_$lua" "$scenes" coroutine_manners
    diff plain out || fail 'coroutines behave differently'
}

test_coroutines_fail_and_are_dropped_as_they_always_were() {
    on_each coroutines_that_go_wrong
}

joined_late() {
    exits 0 "host_$lua" "$scenes" joined_late
    info first.ztk '.problems == [] and .unfinished_zones == 1'
    info t.ztk clean
    stats t.ztk --by parent 'parents == {"null/early in C": 1, "null/early step": 1, "early step/early in C": 1,
        "null/inside": 1, "null/outside": 1, "null/last": 1}'
}

test_a_recording_that_begins_inside_a_coroutine() {
    on_each joined_late
}

hooked() {
    local anonymous
    anonymous=scenes.lua:$(line_here 'host.zone("in C", function()')
    play hooked
    info t.ztk clean
    stats t.ztk --by parent 'parents == {"null/by hand": 2, "null/in C": 2, "null/calls": 1, "calls/count_down": 20001,
        "calls/sum": 1001, "sum/square": 1002, "calls/into_c": 1, "calls/leaf": 1, "leaf/by hand": 1, "calls/in C": 1,
        "in C/'"$anonymous"'": 1, "'"$anonymous"'/square": 1}'
    stats t.ztk "row(\"square\") | .file == \"$scenes\" and .line == $(line_here '-- defined here')"
    play hooked_with_errors
    stats t.ztk --by parent 'parents == {"null/tries": 1, "null/task": 1, "task/square": 2, "tries/returns_early": 1, "tries/into_c": 1}'
    info t.ztk '[.problems[] | [.name, .count]] == [["breaks", 2], ["returns", 1]] and .unfinished_zones == 0'
}

test_the_hook_makes_a_zone_of_every_call() {
    on_each hooked
}

on_one_line() {
    play on_one_line
    info t.ztk clean
    stats t.ztk --by parent 'parents == {"null/two": 1, "two/one": 1, "null/one": 1, "null/three": 2, "three/four": 4}'
}

test_functions_on_one_line_are_told_apart() {
    on_each on_one_line
}

test_a_zone_that_is_to_be_closed() {
    record -- host_lua5.4 "$SOURCE/tests/lua/to_be_closed.lua"
    stats t.ztk --by parent 'parents == {"null/main chunk": 1, "main chunk/work": 3, "null/work": 2, "work/clean up": 5}'
    info t.ztk '[.problems[].name] == ["forgotten"] and .unfinished_zones == 0'
    exits 0 host_lua5.4 "$SOURCE/tests/lua/to_be_closed.lua"
    exits 0 host_lua5.4_off "$SOURCE/tests/lua/to_be_closed.lua"
}

module() {
    local version=${lua#lua}
    export LUA_CPATH="$BUILD/lua/${version/jit/5.1}/?.so"
    exits 0 recorded "$lua" -e 'zonetick, host = require "zonetick", {zone = function() end, yield = coroutine.yield}' \
        -e "local scenes = dofile('$scenes') scenes.coroutines() scenes.hooked()"
    info t.ztk 'clean and .fibers == 2'
    stats t.ztk 'row("a step").count == 3 and row("count_down").count == 20001'
}

test_the_stock_interpreters_load_the_module() {
    skip_if_sanitized
    both_ways on_each module
}
