# shellcheck shell=bash disable=SC2154,SC2034 # lib.sh sets $started, and recorder.sh reads the first three
# The recorder of macOS and FreeBSD, run on Linux.

command=(zonetick_posix)
family=$BUILD/tests/family_posix
crash_status=139
# shellcheck source=tests/elsewhere/recorder.sh
source "$SOURCE/tests/elsewhere/recorder.sh"
ulimit -c 0

test_status_and_arguments_are_passed_on() {
    passes_on_status_and_arguments
    refuses_what_needs_linux --sample --crash-stack
}

test_a_crash_loses_nothing() {
    loses_nothing
    keeps_a_history
}

test_children_are_followed() {
    follows_children
}

test_a_program_is_checked() {
    checks_a_program
}

test_signals_reach_the_program() {
    start_interruptible "${command[@]}" record -o t.ztk -- "$family" handles
    await ready
    kill -INT "$started"
    finishes 7 "$started"
    info t.ztk 'clean and .zones == 1001'
}
