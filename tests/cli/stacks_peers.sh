# shellcheck shell=bash
# Against perf, and debuginfod's own client.
# shellcheck source=tests/stacks/lib.sh
source "$SOURCE/tests/stacks/lib.sh"

test_shares_agree_with_perf() {
    need_sampling
    # Both watch one run, so that nothing but they can differ.
    record --sample -- perf record -q -N --no-bpf-event -e cpu-clock:u -F 997 -o perf.data -- stacked_plain shares 1000
    perf report -i perf.data --stdio --sort symbol >perf.txt 2>perf.err
    local name share
    for name in heavy_loop medium_loop light_loop; do
        share=$(awk -v name=$name '$3 == name { print $1 + 0 }' perf.txt)
        stats t.ztk --of samples --thread stacked_plain "row(\"$name\").self_percent - $share | fabs < 5"
    done
}

test_debuginfod_is_asked_only_when_told() {
    library a
    local build
    build=$(readelf -n a.so | awk '/Build ID/ { print $3 }')
    mkdir -p "server/buildid/$build"
    objcopy --only-keep-debug a.so "server/buildid/$build/debuginfo"
    strip a.so
    export DEBUGINFOD_URLS=file://$PWD/server DEBUGINFOD_CACHE_PATH=$PWD/cache
    exits 139 zonetick record -o crash.ztk --crash-stack -- stacked crash plain
    record -- stacked plugins ./a.so
    exits 0 zonetick symbolize t.ztk -o unasked.ztk
    third_frames unasked.ztk '.frames[0].function | startswith("a.so+0x")'
    [[ ! -e cache ]] || fail "debuginfod's client ran"
    exits 0 zonetick symbolize t.ztk --debuginfod -o asked.ztk
    third_frames asked.ztk '.frames[0].function == "in_a"'
    DEBUGINFOD_URLS='' exits 2 zonetick symbolize t.ztk --debuginfod -o none.ztk
    has err DEBUGINFOD_URLS
}
