# shellcheck shell=bash disable=SC2016,SC2154 # for the inner shells; lib.sh sets $started
# Other people's programs under the preloaded library, and other people's tools beside it.

# shellcheck source=tests/heap/lib.sh
source "$SOURCE/tests/heap/lib.sh"
# shellcheck source=tests/stacks/lib.sh
source "$SOURCE/tests/stacks/lib.sh"

every_option=(--heap --waits --functions --sample --unwind --crash-stack)

# unchanged STATUS COMMAND... runs it in two empty folders, once with every option, and compares all that it leaves.
unchanged() {
    need_sampling
    mkdir plain profiled
    (cd plain && exits "$1" "${@:2}")
    (cd profiled && exits "$1" zonetick record -o ../t.ztk "${every_option[@]}" -- "${@:2}" && sed -i '/^zonetick: /d' err)
    [[ -s plain/out ]] || fail 'it printed nothing'
    diff -r -x .git plain profiled >&2 || fail 'it behaved differently'
    info t.ztk '.complete and .problems == []'
    stats t.ztk --of memory '.rows[0].allocations > 100'
}

test_a_shell() {
    unchanged 7 bash -c 'trap "echo caught" USR1; kill -USR1 $$
        seq 1000 | sort -rn | head -n 3; (sleep 0.01; echo later) & wait $!
        yes | head -n 1; echo "${PIPESTATUS[*]}"; cat missing; no-such-program; echo $?
        read -r word < <(echo word); sh -c "echo $word \$(echo inner) >file"; ls /proc/self/fd | wc -l; exit 7'
}

test_git() {
    export GIT_CONFIG_GLOBAL=/dev/null GIT_{AUTHOR,COMMITTER}_{NAME=test,EMAIL=test@localhost,DATE='2020-01-01T00:00Z'}
    unchanged 1 sh -ec 'git init -qb main; seq 5000 >numbers; git add numbers; git commit -qm one
        seq 2 5001 >numbers; git commit -qam two; git gc -q; git clone -q . copy; git -C copy log --stat
        git fsck; git grep -n 4321; git diff --exit-code HEAD~1'
}

test_python() {
    unchanged 5 python3 -c 'import concurrent.futures as f, hashlib, json, multiprocessing, sqlite3, subprocess, sys
print(sum(f.ThreadPoolExecutor(4).map(lambda n: len(json.dumps(list(range(n)))), range(300))))
with multiprocessing.get_context("fork").Pool(2) as pool:
    print(pool.map(abs, range(-3, 3)))
print(sqlite3.connect(":memory:").execute("select 6 * 7").fetchall(), hashlib.sha256(b"x").hexdigest())
print(subprocess.run(["sh", "-c", "cat; exit 2"], input=b"piped", capture_output=True))
sys.exit(5)'
}

test_a_compiler() {
    unchanged 1 sh -ec 'c++ -std=c++17 -O2 "$SOURCE/tests/heap/allocating.cpp" -o program; ./program; echo ran
        echo "int f() { return x; }" | cc -xc -c -'
}

test_redis_with_jemalloc() {
    # Debian's server is this program under another name.
    ln -s "$(command -v redis-check-rdb)" redis-server
    unchanged 0 sh -ec 'ask() { redis-cli -s socket "$@"; }
        ../redis-server --port 0 --unixsocket socket --save "" --logfile /dev/null &
        until ask ping >/dev/null 2>&1; do sleep 0.02; done
        redis-benchmark -s socket -n 2000 -c 4 -t incr,lpush -q >/dev/null
        ask get counter:__rand_int__; ask llen mylist; ask eval "return {1, redis.sha1hex(\"x\")}" 0; ask bgsave
        until ask info persistence | grep -q rdb_bgsave_in_progress:0; do sleep 0.02; done
        ask flushall async; ask shutdown nosave; wait $!; rm -f dump.rdb'
    stats t.ztk --of memory --by stack --limit 100000 'any(.rows[]; .stack | contains("pushGenericCommand"))'
}

test_programs_of_musl_and_of_32_bits() {
    hello musl musl-gcc
    is_told musl 'another C library'
    LD_PRELOAD=libm.so.6 exits 125 zonetick record -f -o t.ztk --heap -- env ./musl a b
    has out 'a b [libm.so.6]'
    [[ $(uname -m) == x86_64 ]] || return 0
    hello narrow i686-linux-gnu-gcc -Wl,--dynamic-linker=/usr/i686-linux-gnu/lib/ld-linux.so.2,-rpath=/usr/i686-linux-gnu/lib
    exits 125 zonetick record -f -o t.ztk --heap -- ./narrow a b
    has err 'another word size'
    # Not every kernel runs it.
    if [[ $(./narrow a b 2>&1) == 'a b []' ]]; then
        is_told narrow 'another word size'
    fi
}

test_pprof_reads_the_heap() {
    record --heap -- allocating_zones phases
    exits 0 zonetick export t.ztk --format pprof --of heap -o t.pb.gz
    top() { HOME=$PWD go tool pprof -top -nodefraction=0 "$@" t.pb.gz | awk '$1 ~ /^[1-9]/ { print $6 "=" $1 }' | xargs; }
    same "$(top -unit=B)" 'build_index=2500000B load_image=2000000B leak=4321B'
    same "$(top -unit=B -inuse_space)" 'leak=4321B'
    same "$(top -alloc_objects -tagfocus=zone=print)" 'format_line=500'
}

test_the_viewer_has_the_heaps_flame_graph() {
    record --heap -- allocating phases
    start zonetick view t.ztk --no-open >said 2>&1
    eventually grep -q http:// said
    local address measure totals=()
    address=$(grep -o 'http://127.0.0.1[^ ]*/' said | head -n 1)
    for measure in 0 1 2 3; do
        curl -fsS --noproxy '*' "${address}api/memoryTree?from=0&to=9000000000000&measure=$measure&up=1" >tree.json
        totals+=("$(jq '.nodes[0].total' tree.json)")
    done
    same "${totals[*]}" '4504321 4321 7524321 20000'
    holds tree.json '.functions[.nodes[1].site - 1].name == "format_line"'
}

# heaptrack brings the C++ library, whose one block at its start it counts too.
test_counts_agree_with_heaptrack() {
    local program=(jq -n '[range(20000) | {key: tostring, value: [range(. % 7)]}] | from_entries | tojson | length')
    LD_PRELOAD=libstdc++.so.6 record --heap -- "${program[@]}"
    (ulimit -v 4000000 && quietly heaptrack --raw -o theirs "${program[@]}")
    # Its records: "+ SIZE STACK ADDRESS" and "- ADDRESS", in hexadecimal.
    if [[ -e theirs.raw.zst ]]; then zstd -dc theirs.raw.zst; else gzip -dc theirs.raw.gz; fi | python3 -c '
import json, sys
live, count, total, level, peak = {}, 0, 0, 0, 0
for words in map(bytes.split, sys.stdin.buffer):
    if words[:1] == [b"+"]:
        live[words[3]] = size = int(words[1], 16)
        count, total, level = count + 1, total + size, level + size
        peak = max(peak, level)
    elif words[:1] == [b"-"]:
        level -= live.pop(words[1], 0)
print(json.dumps([count, total, peak]))' >theirs.json
    holds theirs.json '.[0] > 50000'
    stats t.ztk --of memory ".rows[0] | [.allocations, .allocated_bytes, .peak_bytes] == $(<theirs.json)"
}
