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

longest_frames() {
    for file in t.*.ztk; do zonetick stats "$file" --json; done | jq -s '[.[].rows[] | select(.name == "frame").max_ns]'
}

test_the_worst_hitch_of_a_storm_is_saved_though_a_flood_follows_it() {
    record --keep 256K --save-if 'frame>1ms' -- subject worst_hitch 1500
    longest_frames >frames.json
    holds frames.json 'max >= 1.5e9'
    grep -qE 'frame took [1-9][0-9.]* s' err || fail "$(cat err)"
}

test_names_that_left_the_history_are_forgotten() {
    local names=600000
    record --keep 64K -- subject new_names $names
    info t.1.ztk '.complete and .problems == [] and .file_bytes < 2 * 65536'
    stats t.1.ztk -n 100000 "counts | has(\"GET /item/$((names - 1))\") and has(\"renamed late\")"
    report_holds sql t.1.ztk "SELECT count(*) AS zones, sum(name = text) AS named FROM zones WHERE text NOTNULL" \
        '.rows[0] | .zones > 100 and .named == .zones'
}

test_a_snapshot_has_no_name_from_before_its_history() {
    record --keep 64K -- subject secret_then_work
    exits 0 zonetick sql t.1.ztk 'SELECT name FROM sites'
    has out work
    lacks out SECRET
    exits 0 zonetick check t.1.ztk --zone work
    has out 'only a part of its run'
}

test_snapshots_of_two_runs_do_not_mix() {
    for _ in 1 2 3; do exits 0 zonetick record -o t.ztk --keep 1M -- subject work 1; done
    has err 'up to number 2 are of an earlier run'
    exits 0 zonetick record -o t.9.ztk -- subject work 9
    exits 125 zonetick record -f -o t.ztk --keep 1M -- true
    same "$(echo t.*)" 't.1.ztk t.2.ztk t.3.ztk t.9.ztk'
    record --keep 1M -- subject work 2
    same "$(echo t.*)" 't.1.ztk t.9.ztk'
    info t.1.ztk '.zones == 2'
    for zones in 3 4; do exits 0 zonetick record --keep 1M -- subject work $zones; done
    info subject.1.ztk '.zones == 3'
    info subject-2.1.ztk '.zones == 4'
}

test_two_flight_recorders_cannot_share_a_name() {
    start zonetick record -o t.ztk --keep 1M -- subject until_told >/dev/null
    await running
    exits 125 zonetick record -o t.ztk --keep 1M -- touch ran
    has err 'another recorder is using the name t.ztk'
    touch stop
    finishes 0 "$started"
    [[ ! -e ran ]] || fail 'it ran the program'
}

test_snapshots_are_no_more_open_than_the_first_of_their_name() {
    umask 022
    record --keep 1M -- subject work 1
    chmod 600 t.1.ztk
    record --keep 1M -- subject work 2
    exits 0 zonetick record -o t.ztk --keep 1M -- subject work 3
    same "$(stat -c %a t.1.ztk t.2.ztk | xargs)" '600 600'
}
