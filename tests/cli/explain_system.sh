# shellcheck shell=bash
# zonetick explain with samples and the system's switches. The bounds hold however busy the machine is.
# shellcheck source=tests/stacks/lib.sh
source "$SOURCE/tests/stacks/lib.sh"

loops='[.sampled_functions[] | select(.samples > 3).name | select(endswith("_loop"))]'

test_samples_name_what_ran_in_the_unexplained_time() {
    need_sampling
    record --sample -- stacked shares 300
    report_holds explain t.ztk all "$loops == [\"heavy_loop\"] and ([.sampled_functions[].samples] | add) == .unexplained_samples"
    report_holds explain t.ztk blind "$loops == [\"medium_loop\"]"
    exits 0 zonetick explain t.ztk blind
    has out 'What ran in the unexplained time'
    lacks out 'Not sampled'
}

test_a_frames_samples_are_those_outside_its_phases() {
    need_sampling
    record --sample -- timed busy_frames
    report_holds explain t.ztk frame "$loops == [\"unmarked_loop\"] and .running_ns > 100e6
        and (.wall_time[0] | .running_ns + .preempted_ns + .blocked_ns + .unknown_ns) == .total_ns"
}

test_wall_time_is_split() {
    need_sampling
    record --sample -- stacked states
    report_holds explain t.ztk asleep '.blocked_ns > 50e6 and .running_ns < .blocked_ns and (.wall_time[1] | .of == "slow" and .blocked_ns > 50e6)'
    report_holds explain t.ztk crowded '.running_ns > 90e6 and .preempted_ns > 10e6
        and (.wall_time[0] | .running_ns + .preempted_ns + .blocked_ns + .unknown_ns) == .total_ns'
}
