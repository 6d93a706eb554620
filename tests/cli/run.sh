#!/usr/bin/env bash
# run.sh SUITE TEST, with SOURCE and BUILD naming the checkout and the build. CTest calls it for each test_ function.
set -euo pipefail
here=$(dirname "$(readlink -f "$0")")
PATH=$BUILD:$BUILD/tests:$BUILD/examples:$PATH
unset "${!ZONETICK_@}"

folder=$(mktemp -d)
background=()
clean_up() {
    touch "$folder/stop"
    for pid in $(jobs -p); do
        if [[ " ${background[*]} " == *" $pid "* ]]; then
            kill -KILL "$pid" 2>/dev/null || true
        fi
    done
    rm -rf "$folder"
}
trap clean_up EXIT
cd "$folder"

# shellcheck source=tests/cli/lib.sh
source "$here/lib.sh"
# shellcheck source=/dev/null
source "$here/$1.sh"
"test_$2"
