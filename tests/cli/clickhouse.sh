# shellcheck shell=bash disable=SC2154 # lib.sh sets $port
# The export for ClickHouse, and its manual, against a real server of the test's own.

start_server() {
    pick_port
    mkdir data
    cat >config.xml <<-END
		<yandex>
		    <logger><level>warning</level><console>1</console></logger>
		    <listen_host>127.0.0.1</listen_host>
		    <tcp_port>$port</tcp_port>
		    <interserver_http_host>127.0.0.1</interserver_http_host>
		    <path>$PWD/data/</path>
		    <mark_cache_size>5368709120</mark_cache_size>
		    <profiles><default/></profiles>
		    <quotas><default/></quotas>
		    <users><default>
		        <password/><profile>default</profile><quota>default</quota>
		        <networks><ip>127.0.0.1</ip></networks>
		    </default></users>
		</yandex>
	END
    PATH=$SOURCE/build-unpacked/usr/sbin:$PATH:/usr/sbin start clickhouse-server --config-file="$PWD/config.xml" >server.log 2>&1
    eventually ask 'SELECT 1'
}

# The manual's commands come here too.
clickhouse-client() {
    command clickhouse-client --host 127.0.0.1 --port "$port" "$@"
}

ask() {
    clickhouse-client --database "${database:-default}" --query "$1" </dev/null
}

# `manual LANGUAGE N` prints the Nth block of that language.
manual() {
    awk -v start="\`\`\`$1" -v wanted="$2" '/^```/ { inside = $0 == start && ++seen == wanted; next } inside' \
        "$SOURCE/docs/clickhouse.md"
}

load() {
    zonetick export "$@" --format clickhouse -o - 2>/dev/null |
        clickhouse-client --database zonetick --query 'INSERT INTO events FORMAT TabSeparatedWithNames'
}

# The count and percentiles of the zone `work` in these traces together.
exact_figures() {
    zonetick merge -f "$@" -o merged.ztk 2>/dev/null
    zonetick stats merged.ztk --exact --json |
        jq -r '.rows[] | select(.name == "work") | [.count, .p50_ns, .p90_ns, .p99_ns] | @tsv'
}

percentiles_by_version_agree_with_stats() {
    same "$(ask "$(manual sql 1)")" "$(printf '1.4\t%s\n1.5\t%s\n' "$(exact_figures t.ztk)" "$(exact_figures a.ztk b.ztk)")"
}

text_and_numbers_arrive_as_they_were() {
    same "$(ask "SELECT DISTINCT hex(text), arguments.key[1] = 'it\\'s', arguments.value, parent FROM zones
        WHERE name = 'tab\\t\\'quote\\' back\\\\slash'")" $'6F6E650A5C4E0D00FF\t1\t[\'-9223372036854775808\',\'77\']\topen'
    same "$(ask "SELECT value FROM plots WHERE run = 'build 812' ORDER BY time_ns, tie" | xargs)" '0.1 0.3 nan -inf'
    same "$(ask "SELECT DISTINCT name, text FROM messages")" $'warning\tcareful'
    same "$(ask "SELECT run, host, labels.key, labels.value, abs(now() - started) < 3600 FROM traces WHERE run = 'b'")" \
        $'b\tci-2\t[\'version\',\'note\']\t[\'1.5\',\'a=b\\t\\\'c\\\'\']\t1'
    same "$(ask "SELECT host FROM traces WHERE run = 'build 812'")" "$(uname -n)"
    same "$(ask "SELECT count() FROM events FINAL WHERE state = 'unfinished'")" 3
}

# Events that differ in nothing but their order.
twins_are_kept_apart() {
    jq -n '[range(5) | {ph: "X", name: "twin", ts: 1, dur: 0, pid: 1, tid: 1}]' >twins.json
    load twins.json
    load twins.json
    same "$(ask "SELECT count() FROM zones WHERE name = 'twin'")" 5
}

# Durations that all differ, and so many that every rank is a whole number.
whole_ranks_are_those_of_stats() {
    jq -n '[range(1; 201) | {ph: "X", name: "work", ts: (. * 1000), dur: ., pid: 1, tid: 1}]' >ranks.json
    load ranks.json --label version=0.9
    same "$(ask "$(manual sql 1)" | grep ^0.9)" $'0.9\t200\t100000\t180000\t198000'
    same "$(exact_figures ranks.json)" $'200\t100000\t180000\t198000'
}

test_traces_load_once_and_agree_with_stats() {
    start_server
    for trace in a:3000 b:777 t:1000; do
        zonetick record -o "${trace%:*}.ztk" -- every_kind "${trace#*:}" 2>/dev/null
    done
    cmake --install "$BUILD" --prefix prefix >/dev/null
    PREFIX=prefix eval "$(manual sh 1)"
    database=zonetick
    load a.ztk --label version=wrong
    load a.ztk --label version=1.5
    load b.ztk --run b --host ci-2 --label version=1.5 --label $'note=a=b\t\'c\''
    percentiles_by_version_agree_with_stats
    text_and_numbers_arrive_as_they_were
    same "$(ask "$(manual sql 2)")" ''

    local events middle
    events=$(ask 'SELECT count() FROM events FINAL')
    middle=$(ask "SELECT quantileExact(0.5)(time_ns) FROM zones WHERE run = 'build 812'")
    zonetick trim t.ztk -o copy.ztk 2>/dev/null
    load copy.ztk --run 'build 812' --label version=1.4
    load t.ztk --run 'build 812' --label version=1.4 --from "${middle}ns" --thread worker
    PREFIX=prefix eval "$(manual sh 1)"
    percentiles_by_version_agree_with_stats
    ask 'OPTIMIZE TABLE events FINAL'
    same "$(ask 'SELECT count() FROM events')" "$events"

    truncate -s -30 b.ztk
    load b.ztk --run cut
    same "$(ask "$(manual sql 2)" | cut -f1,3)" $'cut\tflawed'
    twins_are_kept_apart
    whole_ranks_are_those_of_stats
}
