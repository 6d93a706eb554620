# shellcheck shell=bash disable=SC2154,SC2016 # record_arcade sets $first_ns; jq has variables too
# Each export in the program that it is for. The expected times are those of tests/convert/arcade.c.
# shellcheck source=tests/convert/lib.sh
source "$SOURCE/tests/convert/lib.sh"
# shellcheck source=tests/stacks/lib.sh
source "$SOURCE/tests/stacks/lib.sh"

packages=$BUILD/tests/convert/readers

install_readers() {
    local ours=$SOURCE/tests/convert esbuild=$packages/node_modules/.bin/esbuild
    if ! cmp -s "$ours/package-lock.json" "$packages/installed"; then
        mkdir -p "$packages"
        cp "$ours"/package{,-lock}.json "$packages"
        npm --prefix "$packages" ci --ignore-scripts --no-audit --no-fund --prefer-offline --silent
        "$esbuild" "$packages/node_modules/@paulirish/trace_engine/models/trace/trace.js" --bundle --global-name=engine \
            --log-level=error --outfile="$packages/engine.js"
        cp "$ours/package-lock.json" "$packages/installed"
    fi
    "$esbuild" "$ours/readers.ts" --format=esm --log-level=warning --outfile="$packages/readers.mjs"
}

# read_by READER FORMAT [OPTION...] leaves what the reader made of t.ztk in read.json.
read_by() {
    exits 0 zonetick export t.ztk --format "${@:2}" -f -o "t.$2"
    node "$packages/readers.mjs" "$1" "t.$2" >read.json
}

# Self time by stack, from what speedscope saves.
self_times='(.shared.frames | map(.name)) as $names | [.profiles[] | reduce .events[] as $e ({stack: [], sums: {}};
        (if .stack == [] then . else .sums[.stack | join(";")] += $e.at - .at end) | .at = $e.at
        | if $e.type == "O" then .stack += [$names[$e.frame]] else .stack |= .[:-1] end) | .sums] | add'
arcade_self_times='{update: 50000, "update;physics": 250000, "update;render": 200000, "update;render;load": 55000}'

test_speedscope_reads_its_own_format_and_folded_and_chrome() {
    install_readers
    record_arcade
    for format in speedscope folded; do
        read_by speedscope $format
        holds read.json "($self_times) == $arcade_self_times"
    done
    read_by speedscope chrome
    # It takes a zone's arguments for part of its name. And it adds microseconds as floating point, so that zones which
    # touch, as these do, may nest either way, and the last may end with its last child.
    holds read.json "($self_times | add * 1000 | round | . >= 554750 and . <= 555000)
        and ([.shared.frames[].name | sub(\" [{].*\"; \"\")] | unique) == [\"load\", \"physics\", \"render\", \"update\"]"
}

test_devtools_reads_chrome() {
    install_readers
    record_arcade
    read_by devtools chrome
    holds read.json '[.rows[] | select(.ns > 0)] | group_by(.name) | map([.[0].thread, .[0].parent, .[0].name, length, (map(.ns) | add)])
        == [["main", "render", "load", 2, 55000], ["main", "update", "physics", 100, 250000],
            ["main", "update", "render", 100, 255000], ["main", null, "update", 100, 555000]]'
}

# pprof_top [OPTION...]: each function's own and cumulative figures.
pprof_top() {
    HOME=$PWD go tool pprof -top -nodefraction=0 "$@" t.pb.gz >top 2>warnings
    same "$(cat warnings)" ''
    awk 'shown { print $6, $1, $4 } $1 == "flat" { shown = 1 }' top | sort | paste -sd'|'
}

test_pprof_reads_zones() {
    record_arcade
    exits 0 zonetick export t.ztk --format pprof -o t.pb.gz
    same "$(pprof_top -unit=ns -tagfocus=thread=main)" \
        'load 55000ns 55000ns|physics 250000ns 250000ns|render 200000ns 255000ns|update 50000ns 555000ns'
    has top '0 lost events'
    same "$(pprof_top -sample_index=calls)" 'load 2 2|physics 100 100|render 100 102|update 100 302'
    pprof_top -lines >/dev/null
    has top "arcade.c:$(grep -n 'ZTK_ZONE("load")' "$SOURCE/tests/convert/arcade.c" | cut -d: -f1)"
    exits 0 zonetick export t.ztk --format pprof -f -o t.pb.gz --from "$((first_ns + 100))ns" --to "$((first_ns + 1300))ns"
    same "$(pprof_top -unit=ns)" 'physics 1000ns 1000ns|render 50ns 50ns|update 150ns 1200ns'
}

test_samples_reach_pprof_speedscope_and_sql() {
    need_sampling
    install_readers
    record --sample -- stacked_plain shares 200
    zonetick stats t.ztk --of samples --json >samples.json
    local heavy
    heavy=$(jq '.rows[] | select(.name == "heavy_loop").self_samples' samples.json)
    exits 0 zonetick export t.ztk --format pprof -o t.pb.gz
    pprof_top -sample_index=samples | grep -q "heavy_loop $heavy " || fail "not $heavy samples: $(cat top)"
    read_by speedscope speedscope
    holds read.json "$self_times | with_entries(select(.key | endswith(\"heavy_loop\"))) | add == $heavy * 1e6"
    exits 0 zonetick export t.ztk --format folded -o -
    same "$(awk '/heavy_loop [0-9]*$/ { sum += $NF } END { print sum / 1e6 }' out)" "$heavy"
    answers t.ztk "SELECT count(*), sum(function = 'heavy_loop'), sum(stack LIKE '%heavy_loop') FROM samples" \
        "$(jq .samples samples.json) $heavy $heavy"
    answers t.ztk "SELECT sum(duration_ns) FROM schedule WHERE state = 'running'" \
        "$(zonetick stats t.ztk --of scheduling --json | jq '[.rows[].running_ns] | add')"
}
