#!/usr/bin/env bash
# on_runner.sh ZONETICK ZONES PROGRAM SCENE: the check that .github/workflows/platforms.yml makes on real Windows and
# macOS. The program writes its own file, is recorded, and is captured; each trace must be whole, with so many zones.
set -euo pipefail
zonetick=$1 zones=$2 program=("${@:3}")
port=${PORT:-18086}

is_whole() {
    "$zonetick" info "$1" --json | jq -e ".complete and .lost_events == 0 and .problems == [] and .zones == $zones"
    "$zonetick" stats "$1"
    rm "$1"
}

ZONETICK_OUTPUT=runner-own.ztk "${program[@]}"
is_whole runner-own.ztk

"$zonetick" record -o runner-recorded.ztk -- "${program[@]}"
is_whole runner-recorded.ztk

ZONETICK_LISTEN=$port ZONETICK_CONNECT_TIMEOUT=60 ZONETICK_WHEN_FULL=wait "${program[@]}" &
"$zonetick" capture "$port" -o runner-captured.ztk --timeout 60
wait $!
is_whole runner-captured.ztk
