#!/usr/bin/env bash
# run.sh SUITE TEST, with SOURCE and BUILD naming the checkout and the build. CTest calls it for each test_ function.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
PATH=$BUILD:$BUILD/tests:$BUILD/examples:$PATH
unset "${!ZONETICK_@}"
# `script` runs its command with this, and a bash that lacks it asks the system for the user's.
export SHELL=$BASH

# Read-only, so that no local variable of a test can stand in for it when it is removed.
test_sandbox=$(mktemp -d)
readonly test_sandbox
background=()

skip_is_allowed() {
    [[ -z ${ONLY_ALLOWED_SKIPS:-} ]] || cut -d ' ' -f 1 "$here/../allowed_skips" | grep -qsxFf "$test_sandbox/.skipped"
}

clean_up() {
    local status=$?
    if [[ -e $test_sandbox/.failed ]]; then
        status=1
    elif ((status == 77)) && ! skip_is_allowed; then
        echo 'FAILED: the test skipped, for a cause that is not in tests/allowed_skips' >&2
        status=1
    fi
    touch "$test_sandbox/stop"
    for pid in $(jobs -p); do
        if [[ " ${background[*]} " == *" $pid "* ]]; then
            kill -KILL "$pid" 2>/dev/null || true
        fi
    done
    rm -rf "$test_sandbox"
    exit "$status"
}
trap clean_up EXIT
cd "$test_sandbox"

# shellcheck source=tests/cli/lib.sh
source "$here/lib.sh"
# shellcheck source=/dev/null
source "$here/$1.sh"
"test_$2"
