# shellcheck shell=bash
# The Python module of this build. python_building.sh runs these again with a wheel, for a newer Python.
export PYTHONPATH=$BUILD/python PYTHONDONTWRITEBYTECODE=1
scripts=$SOURCE/tests/languages/python
# shellcheck source=tests/manual/blocks.sh
source "$SOURCE/tests/manual/blocks.sh"

# $PYTHON may be a script that picks it.
interpreter() {
    "$PYTHON" -c 'import sys; print(sys.executable)'
}

# traced SCENE [ARGUMENT...], with record's options in $options.
traced() {
    record ${options:+"$options"} -- "$PYTHON" -m zonetick "$scripts/scenes.py" "$@"
}

# own_zones FILE EXPRESSION, of the zones in that file by their parents.
own_zones() {
    stats t.ztk --by parent --limit 100000 ".rows |= map(select(.file | endswith(\"/$1\"))) | $2"
}

test_marked_zones_and_events() {
    record -- "$PYTHON" "$scripts/marks.py"
    same "$(<out)" True
    info t.ztk 'clean and .plot_points == 3'
    stats t.ztk --by parent 'parents == {"null/outer": 1, "outer/bare": 3, "outer/named": 2, "outer/Shape.area": 1,
        "outer/Shape.make": 1, "outer/numbers": 3, "null/wrapped": 1, "wrapped/stacked": 1, "stacked/body": 1, "null/named": 1,
        "null/serve": 5, "serve/request": 5, "request/reply": 5}'
    stats t.ztk "row(\"request\") | .suspended_ns > 0 and .function == \"serve\"
        and .line == $(line_of ../languages/python/marks.py 'zone("request")')"
    stats t.ztk --by text --name bare '.rows[0].text == "é\"\\udc80"'
    stats t.ztk --by thread --thread 'a worker with a long name' 'counts == {named: 1}'
    stats t.ztk --of frames 'counts == {frame: 2}'
    messages t.ztk '[.rows[] | [.text, .severity, .zone]] == [["low", "warning", "body"]]'
    exits 0 zonetick stats t.ztk --by value:exact --name bare
    has out 18446744073709551615
    has out -9007199254740993
    has out 0.5
}

test_marked_zones_nest_with_traced_functions() {
    record -- "$PYTHON" -m zonetick "$scripts/marks.py"
    info t.ztk clean
    own_zones marks.py 'parents | .["<module>/outer"] == 1 and .["outer/bare"] == 3 and .["refuses/Shape.area"] == 1
        and .["stacked/body"] == 1 and .["serve/request"] == 5'
    stats t.ztk --limit 100000 '[.rows[] | select(.file | test("/zonetick/_[a-z_]*.py$"))] == []'
}

test_the_decorator_covers_the_body_behind_a_wrapper() {
    record -- "$PYTHON" "$scripts/wrappers.py"
    stats t.ztk --by parent 'parents | with_entries(select(.key | endswith("/body"))) == {"plain/body": 1,
        "awaited/body": 1, "manager/body": 1, "Server.method/body": 1, "given/body": 1}'
}

test_a_wrapped_function_that_is_also_traced_counts_once() {
    record -- "$PYTHON" -m zonetick "$scripts/wrappers.py"
    info t.ztk clean
    stats t.ztk --limit 100000 '[.rows[] | select(.name | IN("plain", "cached", "awaited")) | [.name, .count]] | sort
        == [["awaited", 1], ["cached", 5], ["plain", 1]]'
}

test_every_function_on_every_thread() {
    traced calls
    info t.ztk clean
    own_zones scenes.py 'parents | .["calls/fails"] == 1 and .["fails/leaf"] == 1 and .["calls/steps"] == 4
        and .["steps/leaf"] == 3 and .["work/leaf"] == 400'
    stats t.ztk --thread 'worker 3' --name leaf 'counts == {leaf: 100}'
}

test_a_coroutine_is_one_zone_in_its_task() {
    traced tasks
    info t.ztk clean
    own_zones scenes.py 'parents | .["null/client"] == 50 and .["client/lines"] == 150 and .["lines/read"] == 100
        and .["read/leaf"] == 101 and .["cancelled/hangs"] == 1 and .["cancelled/read"] == 1'
    stats t.ztk --name hangs 'row("hangs").suspended_ns > 0'
}

test_an_async_generator_that_is_abandoned() {
    traced abandoned
    info t.ztk clean
    own_zones scenes.py 'parents["iterates/pauses"] == 1'
    traced dropped
    info t.ztk '.unfinished_zones == 10 and .problems == []'
}

test_a_coroutine_that_is_started_but_not_awaited_is_a_task() {
    traced eager
    info t.ztk clean
    own_zones scenes.py 'parents | .["starts/leaf"] == 1 and .["null/read"] == 1 and .["read/leaf"] == 1'
}

test_children_of_multiprocessing() {
    for method in fork spawn forkserver; do
        traced processes $method
        info t.ztk clean
        own_zones scenes.py 'parents | .["BaseProcess.run/parent"] == 1 and .["work/leaf"] == 10'
    done
}

test_zones_nest_with_those_of_c() {
    traced native "$BUILD/tests/languages/libpython_native.so"
    info t.ztk clean
    stats t.ztk --by parent --limit 100000 'parents | .["native/in C"] == 1 and .["in C/leaf"] == 1'
    stats t.ztk --name 'in C' 'row("in C") | [.function, .file, .line] == ["call_back", "native.c", 7]'
}

test_short_and_frequent_functions_are_culled() {
    traced hot
    info t.ztk '.unfinished_zones == 0 and .problems == []'
    stats t.ztk --limit 100000 '(row("leaf") | .culled and .count < 400000) and row("fibonacci").culled
        and (row("slow") | (.culled | not) and .count == 20000)'
    options=--no-cull traced hot
    own_zones scenes.py 'parents | .["work/leaf"] == 400000 and .["fibonacci/fibonacci"] == 242784'
}

test_only_chooses_by_file() {
    options=--only=scenes.py traced tasks
    stats t.ztk --limit 100000 'all(.rows[]; .file | endswith("scenes.py")) and counts.read == 101'
}

test_deep_recursion_does_not_overflow_the_stack() {
    traced deep
    same "$(<out)" 200000
}

test_a_recording_that_begins_later() {
    exits 0 "$PYTHON" "$scripts/late.py" "$BUILD/libzonetick.so"
    info t.ztk clean
    stats t.ztk --by parent 'parents == {"null/marked": 1, "null/first": 1, "null/second": 1}'
}

# as_python ARGUMENT... expects the same output and status with and without `-m zonetick`.
as_python() {
    local plain=0 traced=0
    "$PYTHON" "$@" >plain 2>&1 || plain=$?
    ZONETICK_OUTPUT=t.ztk "$PYTHON" -m zonetick "$@" >traced 2>&1 || traced=$?
    rm t.ztk
    same "$traced $(<traced)" "$plain $(<plain)"
}

test_the_script_runs_as_under_python() {
    unset PYTHONUNBUFFERED
    mkdir folder
    cp "$scripts/itself.py" folder/__main__.py
    cp "$scripts/itself.py" .
    echo 'def (' >broken.py
    for how in return status text raise interrupt; do
        as_python folder/__main__.py $how -m --help
    done
    as_python folder raise
    as_python -m itself raise
    as_python broken.py
    as_python absent.py
    exits 2 "$PYTHON" -m zonetick
    has err usage:
}

test_it_is_idle_when_no_one_records() {
    # Without a HOME, Python asks a server for it.
    HOME=$PWD exits 0 strace -f -e trace=socket,memfd_create -o calls "$(interpreter)" -m zonetick "$scripts/itself.py" return
    lacks calls socket
    lacks calls memfd
    exits 0 "$PYTHON" "$scripts/marks.py"
    same "$(<out)" False
    exits 0 "$PYTHON" -c 'import zonetick; assert not zonetick._core.watch()'
}

test_a_script_without_zones_is_told_how_to_be_traced() {
    exits 125 zonetick record -o t.ztk -- "$PYTHON" -c pass
    has err '-m zonetick SCRIPT'
}

test_the_example() {
    record -- "$PYTHON" "$SOURCE/examples/python/words.py" "$SOURCE"/{README.md,LICENSE}
    stats t.ztk 'counts == {read: 2, count: 2}'
}

test_the_manuals_page_runs_as_written() {
    blocks_of console
    blocks_of python
    cp "$SOURCE/examples/python/words.py" "$SOURCE/README.md" .
    mkdir bin
    printf '#!/bin/sh\nexec "%s" "$@"\n' "$(interpreter)" >bin/python3
    chmod +x bin/python3
    PATH=$PWD/bin:$PATH exits 0 bash -ec "$(sed -n 's/^\$ //p' python.md.*.console)"
    stats t.ztk 'counts | .load == 1 and .count == 1 and .normal > 100'
    cat python.md.*.python - >page.py <<'END'
import asyncio, pathlib
async def read(path): return path.read_bytes()
asyncio.run(load(pathlib.Path("README.md")))
END
    record -- "$PYTHON" page.py
    stats t.ztk --of values "row(\"read\").total == $(wc -c <README.md)"
}
