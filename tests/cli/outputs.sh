# shellcheck shell=bash disable=SC2154,SC2016 # lib.sh sets $started; quoted scripts are for an inner shell
# No recording destroys another, or is thrown away.

# For `sh -c "$when_told" NAME ZONES`: makes the file NAME, and works once the file "go" is there.
when_told='touch "$0"; until [ -e go ]; do sleep 0.02; done; exec subject work "$1"'

test_parallel_recordings_each_get_a_name() {
    local all=()
    for zones in 1 2 3; do
        start zonetick record -- sh -c "$when_told" "ready$zones" $zones
        all+=("$started")
    done
    for zones in 1 2 3; do await "ready$zones"; done
    touch go
    for each in "${all[@]}"; do finishes 0 "$each"; done
    for file in sh.ztk sh.2.ztk sh.3.ztk; do zonetick info $file --json; done | jq -s . >all.json
    holds all.json 'all(clean) and (map(.zones) | sort) == [1, 2, 3]'
}

test_a_recording_whose_name_is_taken_meanwhile_gets_the_next() {
    start zonetick record -o t.ztk -- sh -c "$when_told" ready 5 2>err
    await ready
    echo mine >t.ztk
    touch go
    finishes 0 "$started"
    has err 'recorded 5 zones to t.2.ztk'
    same "$(cat t.ztk)" mine
    info t.2.ztk 'clean and .zones == 5'
}

# Runs a command during a recording to folder/t.ztk, which then has to fail.
during_a_recording() {
    rm -rf folder running stop
    mkdir folder
    start zonetick record -o folder/t.ztk -- subject until_told >count 2>said
    await folder/t.ztk
    "$@"
    touch stop
    finishes 125 "$started"
    lacks said recorded
}

test_an_output_that_is_removed_moved_or_emptied_is_an_error() {
    during_a_recording rm -r folder
    has said 'folder/t.ztk was removed'
    during_a_recording mv folder/t.ztk moved.ztk
    has said 'folder/t.ztk was moved'
    info moved.ztk clean
    during_a_recording truncate -s 0 folder/t.ztk
    has said 'folder/t.ztk was emptied'
}

test_a_recording_that_is_replaced_meanwhile_is_kept_beside() {
    during_a_recording sh -c 'chmod 600 folder/t.ztk && zonetick record -f -o folder/t.ztk -- subject work 7'
    same "$(stat -c %a folder/t.2.ztk)" 600
    has said 'kept as folder/t.2.ztk'
    info folder/t.ztk 'clean and .zones == 7'
    info folder/t.2.ztk "clean and .zones == $(cat count) + 1"
}

test_programs_in_turn_under_one_output_keep_every_trace() {
    ZONETICK_OUTPUT=t.ztk subject work 1
    chmod 600 t.ztk
    exits 0 env ZONETICK_OUTPUT=t.ztk sh -c 'for zones in 2 3 4 5 6; do subject work $zones; done'
    has err "is kept as $PWD/t.earlier-5.ztk"
    for zones in 1 2 3 4 5; do info t.earlier-$zones.ztk "clean and .zones == $zones"; done
    info t.ztk 'clean and .zones == 6'
    same "$(stat -c %a t.ztk)" 600
}

test_programs_at_once_under_one_output_keep_every_trace() {
    seq 40 | ZONETICK_OUTPUT=t.ztk xargs -P 8 -I{} subject work {} 2>/dev/null
    for file in *.ztk; do zonetick info "$file" --json; done | jq -s . >all.json
    holds all.json 'all(clean) and (map(.zones) | sort) == [range(1; 41)]'
}

test_an_output_that_is_a_link_stays_one() {
    ln -s real.ztk t.ztk
    for zones in 1 2; do ZONETICK_OUTPUT=t.ztk subject work $zones; done
    info real.ztk '.zones == 2'
    info t.earlier-1.ztk '.zones == 1'
}

test_a_program_says_that_its_own_file_was_removed() {
    start env ZONETICK_OUTPUT=t.ztk subject until_told >/dev/null 2>err
    await running
    rm t.ztk
    touch stop
    finishes 0 "$started"
    has err 'it was removed'
}

test_a_file_that_is_no_trace_is_kept_too() {
    echo hello >notes.txt
    ZONETICK_OUTPUT=notes.txt exits 0 subject work 1
    has err 'is kept as'
    same "$(cat notes.txt.earlier-1.ztk)" hello
    info notes.txt '.zones == 1'
}
