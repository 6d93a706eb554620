# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables
# What `record --waits` costs programs whose calls seldom block: SQLite, which with a small cache reads and writes a page
# at a time, and a Redis server under redis-benchmark, over a Unix socket.

# sqlite_time [RECORDER...] gives the shell's wall time, without the recorder's start and end.
sqlite_time() {
    rm -f waits.db
    "$@" measure program sqlite3 waits.db '
        PRAGMA synchronous = OFF; PRAGMA cache_size = 50;
        CREATE TABLE t(id INTEGER PRIMARY KEY, k INTEGER, v TEXT); CREATE INDEX by_k ON t(k);
        INSERT INTO t SELECT value, value * 7919 % 100003, printf("%080d", value) FROM generate_series(1, 50000);
        SELECT sum(length(b.v)) FROM t a JOIN t b ON b.k = a.id' >/dev/null 2>said
    field program 1
}

# redis_rate PIPELINE [RECORDER...] gives requests a second.
redis_rate() {
    rm -f redis.sock
    "${@:2}" redis-server --port 0 --unixsocket redis.sock --save '' >/dev/null 2>said &
    until [[ -S redis.sock ]]; do sleep 0.01; done
    redis-benchmark -s redis.sock -t set -n $((50000 * ($1 > 1 ? 12 : 1))) -P "$1" --csv | awk -F'"' 'END { print $4 }'
    redis-cli -s redis.sock shutdown nosave
    wait $!
}

round_waits() {
    local recorder=(zonetick record -f -o trace --waits --) pipeline
    sample waits.sqlite "100 * $(sqlite_time "${recorder[@]}") / $(sqlite_time) - 100"
    for pipeline in 1 16; do
        sample "waits.redis$pipeline" "100 * $(redis_rate $pipeline) / $(redis_rate $pipeline "${recorder[@]}") - 100"
    done
}

rows_waits() {
    row '--waits: SQLite is slower by' waits.sqlite % 5
    row '  Redis, 16 requests at a time' waits.redis16 % 5
    row '  Redis, one at a time, so that it blocks' waits.redis1 %
}
