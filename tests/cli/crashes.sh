# shellcheck shell=bash disable=SC2154 # lib.sh sets $started
# record --crash-stack.
# shellcheck source=tests/stacks/lib.sh
source "$SOURCE/tests/stacks/lib.sh"

need_tracing() {
    zonetick record -o t.ztk --crash-stack -- true 2>err || true
    ! grep 'without crash stacks' err || skip ptrace 'the system refuses it'
}

at_the_fault() {
    info t.ztk "(.crashes | length) == 1 and (.crashes[0] | .signal == \"SIGSEGV\" and .address == \"0x10\"
        and (.stack | startswith(\"fault <- doomed <- $1\"))) and .stack_frames[0].line == $(source_line crashes.c 'the fault')"
}

crash_of_a_thread() {
    exits 139 user_records --crash-stack -- stacked crash thread
    has err 'stored the stack of 1 crash'
    at_the_fault doomed_thread
    info t.ztk '.complete and .crashes[0].thread == "victim" and .processes == 1 and .threads == 1
        and .unfinished_zones == 1 and .process_list[0].signal == "SIGSEGV"'
}

test_the_crashing_threads_stack_is_stored() {
    need_tracing
    as_each_user crash_of_a_thread
}

test_it_needs_neither_frame_pointers_nor_the_client() {
    need_tracing
    for program in stacked_frameless stacked_plain; do
        exits 139 zonetick record -f -o t.ztk --crash-stack -- $program crash plain
        at_the_fault 'scene_crash <- main'
    done
    info t.ztk '.process_list | length == 1 and .[0].name == "stacked_plain" and .[0].signal == "SIGSEGV"'
    record --crash-stack -- stacked_plain crash child
    at_the_fault scene_crash
}

test_an_abort_and_an_overflow_have_stacks() {
    need_tracing
    exits 134 zonetick record -f -o t.ztk --crash-stack -- stacked crash abort
    info t.ztk '.crashes[0] | .signal == "SIGABRT" and .address == null and (.stack | test("abort <- scene_crash.* <- main"))'
    exits 139 zonetick record -f -o t.ztk --crash-stack -- stacked crash overflow
    info t.ztk '(.stack_frames | length) >= 128 and all(.stack_frames[:-1][]; .function == "bottomless")
        and .stack_frames[-1].function == "(stack cut)"'
}

test_a_call_through_a_null_pointer_has_its_callers() {
    need_tracing
    [[ $(uname -m) == x86_64 ]] || skip processor 'it needs x86-64'
    exits 139 zonetick record -f -o t.ztk --crash-stack -- stacked_frameless crash null
    info t.ztk "(.crashes[0].stack | test(\"^.unknown. <- scene_crash.* <- main\"))
        and .stack_frames[1].line == $(source_line crashes.c 'the null call')"
}

test_the_programs_own_handler_runs_and_decides() {
    need_tracing
    for how in exiting:42 interrupted:42 raising:139; do
        exits "${how#*:}" zonetick record -f -o t.ztk --crash-stack -- stacked crash "${how%:*}"
        rm handled
        at_the_fault scene_crash
    done
    exits 3 zonetick record -f -o t.ztk --crash-stack -- stacked crash recovering
    info t.ztk '.crashes == null'
}

test_an_exit_in_another_signals_handler_is_no_crash() {
    need_tracing
    exits 42 zonetick record -f -o t.ztk --crash-stack -- stacked crash recovering later
    info t.ztk '.crashes == null'
    exits 125 zonetick record -f -o t.ztk --crash-stack -- true
    has err 'no crash of true was seen'
}

test_a_program_deleted_while_it_ran_is_named_all_the_same() {
    need_tracing
    cp "$BUILD/tests/stacked_plain" .
    exits 139 zonetick record -o t.ztk --crash-stack -- ./stacked_plain crash deleted stacked_plain
    at_the_fault scene_crash
}

test_no_stack_is_stored_unasked() {
    exits 139 zonetick record -o t.ztk -- stacked crash plain
    info t.ztk '.crashes == null'
}

test_a_flight_recorder_saves_it() {
    need_tracing
    exits 139 zonetick record -o t.ztk --keep 1M --crash-stack -- stacked crash plain
    mv t.1.ztk t.ztk
    at_the_fault scene_crash
}

is_stopped() {
    grep -qi '^State:.t' "/proc/$1/status"
}

test_signals_and_job_control_pass_through() {
    need_tracing
    # shellcheck disable=SC2016 # for the inner shell
    start zonetick record -o t.ztk --crash-stack -- sh -c 'trap "touch got" USR2; kill -USR2 $$; echo $$ >pid; touch ready
        kill -STOP $$; exec subject work 3'
    await ready
    local program
    program=$(<pid)
    eventually is_stopped "$program"
    [[ -e got && ! -e t.ztk ]] || fail "the signal was not handled, or the program did not stop"
    # It may only have been passing through the tracer, so it is told until it has heard.
    while kill -CONT "$program" 2>/dev/null; do sleep 0.02; done
    finishes 0 "$started"
    info t.ztk 'clean and .zones == 3'
}

test_a_refusal_is_told_and_the_recording_goes_on() {
    exits 139 refusing ptrace zonetick record -o t.ztk --crash-stack -- stacked crash plain
    has err 'recording without crash stacks'
    info t.ztk '.complete and .unfinished_zones == 1'
}
