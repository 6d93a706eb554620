#!/usr/bin/env bash
# run.sh SUITE TEST, with SOURCE and BUILD naming the checkout and the build. CTest calls it for each test_ function.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
PATH=$BUILD:$BUILD/tests:$BUILD/examples:$PATH
unset "${!ZONETICK_@}"

# Read-only, so that no local variable of a test can stand in for it when it is removed.
test_sandbox=$(mktemp -d)
readonly test_sandbox
background=()
clean_up() {
    touch "$test_sandbox/stop"
    for pid in $(jobs -p); do
        if [[ " ${background[*]} " == *" $pid "* ]]; then
            kill -KILL "$pid" 2>/dev/null || true
        fi
    done
    rm -rf "$test_sandbox"
}
trap clean_up EXIT
cd "$test_sandbox"

# shellcheck source=tests/cli/lib.sh
source "$here/lib.sh"
# shellcheck source=/dev/null
source "$here/$1.sh"
"test_$2"
