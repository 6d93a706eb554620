# shellcheck shell=bash disable=SC2154,SC2016 # lib.sh sets $started; jq has variables too
# record --sample. The scenes run for set processor times, and the bounds leave room for a host that steals some.
# shellcheck source=tests/stacks/lib.sh
source "$SOURCE/tests/stacks/lib.sh"

burners='def burners: [.rows[] | select(.self_samples > 3) | .name | select(endswith("_loop"))] | sort;'

any_program() {
    exits 0 user_records --sample -- stacked_plain shares 300
    has err 'and lost 0'
    info t.ztk 'clean and .samples > 150 and .zones == 0 and .processes == 1 and .threads == 1
        and .process_list[0].exit_status == 0'
    stats t.ztk --of samples '.lost_samples == 0 and .cpu_ns == .samples * 1e6 and ([.rows[].self_samples] | add) == .samples
        and [.rows[:3][].name] == ["heavy_loop", "medium_loop", "light_loop"]
        and row("main").self_samples == 0 and row("main").total_samples > 0.9 * .samples
        and (.lines[0] | .name == "heavy_loop" and (.file | endswith("running.c")))'
    holds report.json ".lines[0].line == $(source_line running.c 'BURNER(heavy')"
    if [[ $(uname -m) == x86_64 ]]; then
        stats t.ztk --of samples --by stack '.rows[0].stack | startswith("heavy_loop <- heavy <- scene_shares <- main")'
    fi
    stats t.ztk --of scheduling '.rows | length == 1 and .[0].running_ns > 200e6 and .[0].unknown_ns == 0'
}

test_any_program_is_sampled() {
    need_sampling
    as_each_user any_program
}

test_samples_fall_inside_their_zones_in_a_time_namespace() {
    need_sampling
    local ahead=(unshare --time --monotonic 100000 --fork)
    "${ahead[@]}" true || skip root 'it takes a time namespace in which the kernel still samples'
    exits 0 "${ahead[@]}" zonetick record --sample=2000 -o t.ztk -- stacked shares 300
    stats t.ztk --of samples --zone blind "$burners"'burners == ["light_loop", "medium_loop"]'
}

test_samples_are_found_inside_zones_and_ranges() {
    need_sampling
    record --sample=2000 -- stacked shares 300
    info t.ztk 'clean and .zones == 3 and .processes == 1 and .threads == 1'
    stats t.ztk --of samples "$burners"'burners == ["heavy_loop", "light_loop", "medium_loop"] and .cpu_ns == .samples * 5e5'
    stats t.ztk --of samples --zone blind "$burners"'burners == ["light_loop", "medium_loop"] and all(.rows[]; .name != "heavy_loop")'
    stats t.ztk --of samples --zone blind --self '[.rows[].name | select(endswith("_loop"))] == ["medium_loop"]'
    stats t.ztk --of samples --by line --name HEAVY_ 'all(.rows[]; .name == "heavy_loop")'

    # A range is the sum of its parts, and a trimmed trace has just what its range had.
    local whole middle part
    stats t.ztk --of samples --zone all '.samples > 0'
    whole=$(jq .samples report.json)
    middle=$(zonetick info t.ztk --json | jq '.duration_ns / 2 | floor')ns
    stats t.ztk --of samples --zone all --to "$middle" true
    part=$(jq .samples report.json)
    stats t.ztk --of samples --zone all --from "$middle" ".samples == $whole - $part"
    exits 0 zonetick trim t.ztk --from "$middle" -o late.ztk
    for subject in samples scheduling; do
        same "$(zonetick stats late.ztk --of $subject --zone all --csv 2>/dev/null | cut -d, -f1-8)" \
            "$(zonetick stats t.ztk --of $subject --zone all --from "$middle" --csv 2>/dev/null | cut -d, -f1-8)"
    done
    exits 0 zonetick merge t.ztk late.ztk -o both.ztk
    stats both.ztk --of samples --zone all ".samples == $whole and row(\"light_loop\").self_samples > 0"
    stats t.ztk --of samples --to 1ns '.samples == 0 and .cpu_ns == null'
    exits 0 zonetick stats t.ztk --of scheduling --thread stacked --zone inner --to 1ns
    has out 'No thread has scheduling records'
    exits 2 zonetick stats t.ztk --of samples --zone blond
    has err 'no zone is named "blond"'
}

test_samples_are_found_inside_the_zones_of_a_container() {
    need_sampling
    skip_if_sanitized address # the leak check needs a /proc of its own namespace
    unshare --user --map-root-user --pid --fork true || skip namespaces 'a user may not make them here'
    record --sample -- unshare --user --map-root-user --pid --fork stacked shares 300
    stats t.ztk --of samples --zone blind "$burners"'burners == ["light_loop", "medium_loop"]'
    record --sample -- unshare --user --map-root-user --pid --fork stacked brief_forks 30
    info t.ztk '[.thread_list[] | select(.name == "stacked")] | length >= 30 and all(.id == .pid)'
}

family() {
    exits 0 user_records --sample -- stacked spread stacked_plain shares 100
    info t.ztk 'clean and .processes == 3 and ([.process_list[] | select(.ending == "exec")] | length) == 1'
    stats t.ztk --of samples --by thread '[.rows[] | select(.self_samples > 20) | "\(.thread) \(.name)"] as $found
        | ["helper light_loop", "stacked medium_loop", "stacked_plain heavy_loop"] - $found == []'
    stats t.ztk --of samples --thread helper "$burners"'burners == ["light_loop"]'
}

test_threads_and_children_are_sampled() {
    need_sampling
    as_each_user family
}

test_a_child_that_outlives_the_program_is_sampled_to_its_end() {
    need_sampling
    record --sample -- sh -c 'stacked_plain shares 100 &'
    stats t.ztk --of samples 'row("light_loop").self_samples > 0'
}

test_a_fibers_zone_has_the_samples_of_its_runs() {
    need_sampling
    record --sample -- stacked sampled_fiber
    stats t.ztk --of samples --zone 'in fiber' '[.rows[].name | select(endswith("_loop"))] | sort == ["light_loop", "medium_loop"]'
}

states() {
    exits 0 user_records --sample -- stacked states
    local core wall
    core=$(<out)
    for zone in asleep crowded; do
        wall=$(zonetick stats t.ztk --json | jq ".rows[] | select(.name == \"$zone\").total_ns")
        stats t.ztk --of scheduling --zone $zone "[.cores[].core] == [$core] and (.rows | length) == 1
            and (.rows[0] | .wall_ns == $wall and .running_ns + .preempted_ns + .blocked_ns == $wall)"
        mv report.json $zone.json
    done
    stats t.ztk --cpu "all(.rows[]; .cpu_ns + .preempted_ns + .blocked_ns == .total_ns)
        and row(\"crowded\").cpu_ns == $(jq '.rows[0].running_ns' crowded.json)
        and row(\"asleep\").blocked_ns == $(jq '.rows[0].blocked_ns' asleep.json)"
    exits 0 zonetick check t.ztk --budget "crowded:cpu==$(jq '.rows[0].running_ns' crowded.json)ns"
    report_holds diff t.ztk --vs t.ztk --stat cpu "row(\"asleep\").new_ns == $(jq '.rows[0].running_ns' asleep.json)"
    holds asleep.json '.rows[0] | .blocks >= 1 and .blocked_ns > .running_ns and .blocked_ns + .preempted_ns > 90e6'
    holds crowded.json '.rows[0] | .running_ns > 70e6 and .preempted_ns > 10e6 and .preemptions > 0 and .migrations == 0'
    stats t.ztk --of scheduling --zone crowded '.rows[0] | .longest_preempted_ns > 0 and (.longest_blocked_ns == null) == (.blocked_ns == 0)'
    stats t.ztk --of scheduling --zone asleep '.rows[0] | .longest_blocked_ns > 0 and (.longest_preempted_ns == null) == (.preempted_ns == 0)'
}

test_wall_time_is_split_into_running_preempted_and_blocked() {
    need_sampling
    as_each_user states
}

test_what_the_kernel_drops_is_counted() {
    need_sampling
    (($(</proc/sys/kernel/perf_event_max_sample_rate) >= 20000)) || skip sampling 'the kernel limits its rate'
    start zonetick record -o t.ztk --sample=20000 -- stacked_plain flood 2>err
    await running
    kill -STOP "$started"
    touch held
    await flooded
    kill -CONT "$started"
    eventually trace_has t.ztk '.samples > 50'
    touch stop
    finishes 0 "$started"
    stats t.ztk --of samples '.lost_samples > 0 and .samples + .lost_samples > 4000'
    stats t.ztk --of scheduling '.lost_switches > 10000 and any(.rows[]; .unknown_ns > 0)'
    info t.ztk '[.losses[].cause] == ["samples", "switches"] and .lost_events == ([.losses[].count] | add)'
    exits 0 read_trace t.ztk events 1024
    holds out '[.rows[].name] | unique == ["samples", "switches"]'
}

test_a_flight_recorder_keeps_samples() {
    need_sampling
    exits 0 zonetick record -o t.ztk --keep 64K --sample=5000 -- stacked shares 200
    stats t.1.ztk --of samples --zone inner '.rows[0].name == "light_loop"'
    stats t.1.ztk --of scheduling --zone inner '.rows[0] | .running_ns > 10e6 and .unknown_ns == 0'
}

test_a_flight_recorder_remembers_that_a_thread_is_blocked() {
    need_sampling
    exits 0 zonetick record -o t.ztk --keep 64K --sample -- stacked hung_behind_chatter
    info t.1.ztk '.from_ns > 0 and .threads < 400'
    stats t.1.ztk --of scheduling --zone hung '.rows[0] | .blocked_ns > 0 and .blocked_ns > .unknown_ns'
}

refused() {
    exits 0 "${as_user[@]}" refusing perf zonetick record -o t.ztk --sample -- stacked shares 10
    has err 'recording without samples'
    has err kernel.perf_event_paranoid
    info t.ztk 'clean and .zones == 3 and .samples == null'
    stats t.ztk --of samples '.samples == null and .lost_samples == null and .rows == []'
    exits 125 "${as_user[@]}" refusing perf zonetick record -o none.ztk --sample -- true
    has err 'nothing was recorded'
    exits 0 "${as_user[@]}" refusing perf zonetick doctor --json
    holds out '.sampling == false and (.sampling_refusal | test("perf_event_paranoid"))'
}

test_a_refusal_names_the_setting_and_the_recording_goes_on() {
    as_each_user refused
}

test_too_few_descriptors_are_named_as_the_cause() {
    need_sampling
    local limit
    # It is the first limit at which the recorder gets that far.
    for ((limit = 6; limit < 64; limit++)); do
        sh -c "ulimit -n $limit; exec zonetick record -f -o t.ztk --sample -- true" 2>err || true
        ! grep -q 'without samples' err || break
    done
    has err 'ulimit -n'
}

with_little_locked_memory() {
    exits 0 "${as_user[@]}" sh -c 'ulimit -l 64; exec zonetick record -o t.ztk --sample -- stacked shares 100'
    # The allowance is the user's, so another test may be using it up.
    grep -q perf_event_mlock_kb err || stats t.ztk --of samples '.rows[0].name == "heavy_loop"'
}

test_the_buffers_shrink_to_what_may_be_locked() {
    need_sampling
    as_each_user with_little_locked_memory
}

test_wrong_usage_is_explained() {
    for rate in 0 fast 100001 -5; do
        exits 2 zonetick record --sample=$rate -- true
        has err 'from 1 to 100000'
    done
    exits 2 zonetick record --sample 500 -- true
    has err '--sample=500'
    exits 127 zonetick record -o t.ztk --sample --crash-stack -- ./absent
    record -- stacked calls 0
    exits 2 zonetick stats t.ztk --zone leaf
    exits 2 zonetick stats t.ztk --of samples --self
    exits 0 zonetick stats t.ztk --of scheduling
    has out 'was not sampled'
}

test_processor_time_is_not_guessed_without_sampling() {
    record -- subject work 1
    exits 1 zonetick check t.ztk --budget 'work:cpu<1s' --json
    holds out '[.rows[].failure | values] == ["unknown_cpu"]'
    exits 3 zonetick diff t.ztk --vs t.ztk --stat cpu --fail-above 10
}

test_diff_compares_the_functions_of_traces_without_zones() {
    need_sampling
    for side in base:100 new:600; do
        exits 0 zonetick record --sample -o "${side%:*}.ztk" -- stacked_plain shares "${side#*:}"
    done
    exits 1 zonetick diff base.ztk --vs new.ztk --fail-above 50 --json
    holds out 'row("heavy_loop") | .kind == "function" and .regression'
    stats new.ztk --of samples --by module '.rows[0].name | contains("stacked_plain")'
}
