#!/usr/bin/env bash
# Fails if the working tree is slower than another commit: gate.sh BASE
#
# Copy this into your repository, change `build` and `run`, and commit it with a diff.rules. Start it from the top folder.
# It prints Markdown for a pull request, and keeps that and the traces in gate-results/. Its status is that of
# `zonetick diff`, or 3 if a side cannot be built or run.
set -euo pipefail
base=${1:?give the commit to compare with, such as origin/main}
runs=${RUNS:-5}
results=$PWD/gate-results

# build SOURCE FOLDER
build() {
    cmake -S "$1" -B "$2" -DCMAKE_BUILD_TYPE=RelWithDebInfo -DZONETICK_ENABLE=ON && cmake --build "$2" --parallel
}

# run FOLDER RECORDER...
run() {
    "${@:2}" "$1/words" 200
}

give_up() {
    printf '**FAILED: the runs cannot be judged.**\n\n    %s\n' "$1" | tee "$results/report.md"
    exit 3
}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
rm -rf "$results"
mkdir "$results" "$work/source"

declare -A commit
commit[base]=$(git rev-parse --short --verify "$base^{commit}") || give_up "there is no commit $base."
commit[new]=$(git describe --always --dirty --exclude '*')
git archive "${commit[base]}" | tar -x -C "$work/source"
build "$work/source" "$work/base" >&2 || give_up 'the base does not build.'
build "$PWD" "$work/new" >&2 || give_up 'the change does not build.'

# In turns, and each goes first as often as the other, so that a machine whose speed drifts treats both alike.
sides=(base new)
for ((i = 1; i <= runs; i++)); do
    for side in "${sides[@]}"; do
        run "$work/$side" zonetick record -o "$results/$side-$i.ztk" --label "commit=${commit[$side]}" -- >&2 ||
            give_up "a run of the $side side failed."
    done
    sides=("${sides[1]}" "${sides[0]}")
done

# The rules are the base's, so that a change cannot loosen its own. For one that is meant to be slower, set RULES.
status=0
zonetick diff "$results"/base-*.ztk --vs "$results"/new-*.ztk --rules "${RULES:-$work/source/diff.rules}" --markdown \
    >"$results/report.md" 2>"$work/errors" || status=$?
[[ -s $results/report.md ]] || give_up "$(head -n 1 "$work/errors")"
cat "$results/report.md"
exit $status
