# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables
# Zones and the other events of the client, start-up, memory, and statistics of a long run.

# Two threads beside one. The pool holds all their events, and nothing drains it, so each has a core to itself.
side_by_side() {
    local threads each=()
    for threads in 1 2; do
        each+=("$(ZONETICK_POOL_SIZE=1G ZONETICK_LISTEN=127.0.0.1:18086 ZONETICK_CONNECT_TIMEOUT=0.001 \
            events_shared "$1" 4000000 $threads 2>/dev/null)")
    done
    sample "$1.apart" "${each[1]} / ${each[0]}"
}

start_up() {
    measure plain load_plain flat 1 >/dev/null
    measure idle load_static flat 1 >/dev/null
    rm -f own
    ZONETICK_OUTPUT=own measure output load_static flat 1 >/dev/null
    measure recorded zonetick record -f -o trace -- load_static flat 1 >/dev/null 2>&1
    for way in idle output recorded; do
        sample "start.$way" "($(field $way 1) - $(field plain 1)) / 1e6"
    done
}

# long_run NAME ZONES
long_run() {
    measure plain load_plain nested 1000 >/dev/null
    with_zonetick load nested "$2"
    sample "$1.program" "($(field program 3) - $(field plain 3)) / 1024"
    sample "$1.recorder" "$(field all 3) / 1024"
    local took
    took=$(field all 1)
    for ((i = 0; i < 9; i++)); do
        measure whole zonetick stats trace >/dev/null
        measure range zonetick stats trace --from "$((took * (i + 1) / 29))ns" --to "$((took * (i + 17) / 29))ns" >/dev/null
        sample "$1.whole" "100 * $(field whole 1) / $took"
        sample "$1.range" "100 * $(field range 1) / $took"
        sample "$1.reader" "$(field range 3) / 1024"
    done
    rm trace
    ZONETICK_OUTPUT=trace measure program load_shared nested "$2" >/dev/null
    sample "$1.own" "($(field program 3) - $(field plain 3)) / 1024"
}

long_rows() {
    echo "Nested workload, $2 zones"
    row '  memory added to the program' "$1.program" MiB 64
    row '  the same, writing its own file' "$1.own" MiB 64
    row '  memory of the recorder' "$1.recorder" MiB 128
    row '  stats, beside the time to record' "$1.whole" % 1
    row '  the same for a time range' "$1.range" % 1
    row '  memory of stats' "$1.reader" MiB 64
}

round_core() {
    for shape in flat nested; do
        against_floor $shape $shape 1 load $shape
        against_floor "$shape.two" $shape 2 load $shape
    done
    for kind in text plot message name memory lock; do
        against_floor $kind flat 1 events $kind
    done
    for kind in fiber fibers; do
        zones=$((zones / 8)) against_floor $kind flat 1 events $kind
    done
    side_by_side memory
    side_by_side lock
    sample idle "($(load_shared flat $((zones * 10))) - $(load_plain flat $((zones * 10)))) / $(load_floor flat "$zones")"
    for _ in 1 2 3 4 5; do start_up; done
}

code_and_data() {
    size "$source_folder/build-bench/$1" | awk 'NR == 2 { print $1 + $2 }'
}

once_core() {
    long_run long "$long"
    if [[ -n ${TRACY_PREFIX:-} ]]; then
        with_tracy load nested "$long"
        sample tracy.long.program "($(field program 3) - $(field plain 3)) / 1024"
        sample tracy.long.recorder "$(field all 3) / 1024"
    fi
    [[ $length != long ]] || long_run longest $((long * 10))
    sample code "$(code_and_data libzonetick.so) / 1000"
    sample code.zones "($(code_and_data bench/load_static) - $(code_and_data bench/load_plain)) / 1000"
}

rows_core() {
    row 'nested: the floor' nested.floor ns
    row 'flat: wall time in the program' flat.wall 'x floor' 1.15
    row 'flat: CPU of program and recorder' flat.cpu 'x floor' 2.0
    row 'nested: wall time in the program' nested.wall 'x floor' 1.2
    row 'nested: CPU of program and recorder' nested.cpu 'x floor' 2.0
    row 'nested: file size' nested.bytes 'B/zone' 2.0
    for shape in flat nested; do
        row "$shape, two threads: wall time" $shape.two.wall 'x floor'
        row "$shape, two threads: CPU" $shape.two.cpu 'x floor'
    done
    row 'zone with 32 bytes of text' text.wall 'x floor' 1.6
    row 'plot' plot.wall 'x floor' 0.8
    row '32-byte message' message.wall 'x floor' 1.0
    row 'zone named at run time' name.wall 'x floor'
    row 'allocation and free' memory.wall 'x floor' 2.5
    row 'uncontended lock and unlock' lock.wall 'x floor' 3
    row 'two heaps at once, beside one' memory.apart 'x'
    row 'two locks at once, beside one' lock.apart 'x'
    row 'fiber switch and zone with text: 10 fibers' fiber.wall 'x floor'
    row 'the same with 10,000 fibers' fibers.wall 'x floor' 12
    row '  CPU of program and recorder' fibers.cpu 'x floor'
    row 'compiled in but idle: added' idle 'x floor' 0.05
    row 'start-up and exit added: idle' start.idle ms
    row 'start-up and exit added: own file' start.output ms 10
    row 'start-up and exit added: zonetick record' start.recorded ms 10
    row 'client code: the whole shared library' code KB 80
    row '  what zones alone link of the static one' code.zones KB
    long_rows long "$((long / 1000000))M"
    [[ $length != long ]] || long_rows longest 1,000M
}
