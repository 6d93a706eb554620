# shellcheck shell=bash disable=SC2154 # lib.sh sets $started
# The flight recorder.

test_a_slow_frame_is_saved_with_what_led_to_it() {
    # The limit is far above anything that a busy machine adds to a frame.
    record --keep 256K --save-if 'frame_work>1.5s' --save-if 'mistyped>1ms' -- subject hitch 100000 40000 1600
    same "$(echo *.ztk)" 't.1.ztk t.2.ztk'
    has err 'no zone or frame named "mistyped"'
    info t.1.ztk '.complete and .problems == [] and (.note | test("frame_work took")) and .file_bytes < 1.5 * 262144'
    stats t.1.ztk --by parent 'parents["frame_work/the hitch"] == 1 and (parents | keys | all(test("unknown") | not))'
    stats t.1.ztk --by value:frame --name frame_work 'counts(.value) | has("40000") and has("39900") and (has("0") | not)'
    stats t.2.ztk --by value:frame --name frame_work 'counts(.value) | has("99999") and (has("40000") | not)'
}

test_a_crash_is_saved_with_the_hung_zone_and_the_quiet_thread() {
    exits 137 zonetick record -o t.ztk --keep 256K -- subject hang_then_die 300
    same "$(echo *.ztk)" t.1.ztk
    info t.1.ztk '.complete and (.note | test("killed by SIGKILL")) and .process_list[0].signal == "SIGKILL"
        and .zones < 4000000 and .threads < 300'
    stats t.1.ztk '[.left_out[].name] | sort == ["chatter", "waiting for ever"]'
    stats t.1.ztk --thread quiet 'counts == {"a quiet word": 1}'
    # The zone began long before the history does, and is still known as the parent.
    stats t.1.ztk --thread subject --by parent 'parents["chatter/work"] > 0'
}

test_the_program_can_ask_for_a_snapshot() {
    record --keep 1M -- subject ask_for_snapshot t.1.ztk
    info t.1.ztk '.complete and .zones == 10 and .note == "snapshot: just in case"'
    info t.2.ztk '.complete and .zones == 15 and .note == "snapshot: the recording ended"'
    exits 0 zonetick record -o t.ztk --keep 1M -- subject work 3
    info t.3.ztk '.zones == 3'
    record -- subject ask_for_snapshot
    messages t.ztk '[.rows[].text] == ["just in case"]'
}

test_sigusr1_saves_a_snapshot_while_the_program_runs() {
    start zonetick record -o t.ztk --keep 1M -- subject until_told >/dev/null
    await running
    kill -USR1 "$started"
    await t.1.ztk
    info t.1.ztk '.complete and .zones > 0 and .unfinished_zones >= 1 and .note == "snapshot: SIGUSR1"'
    touch stop
    finishes 0 "$started"
}

test_a_storm_of_triggers_is_rate_limited_and_counted() {
    record --keep 1M -- subject snapshot_storm
    local files=(t.*.ztk)
    ((${#files[@]} < 12)) || fail "${#files[@]} snapshots"
    for file in "${files[@]}"; do zonetick info "$file" --json; done | jq -s . >all.json
    holds all.json 'map(.note | (scan("again") | 1), (scan("[0-9]+") | tonumber)) | add == 500'
}
