# shellcheck shell=bash
# Runs the manual's zonetick commands as they are written, in a network of their own, since some name other machines.

# What the commands speak of.
set_the_scene() {
    for name in program game old new; do
        ln -s "$BUILD/tests/manual_program" $name
    done
    cp "$scene"/* .
}

run_line() {
    local status=0 words
    read -ra words <<<"$1"
    # A trace that is about to be recorded is not there yet.
    [[ ! $1 =~ \ (record|capture)\ .*-o\ ([a-z]+\.ztk) ]] || rm -f "${BASH_REMATCH[2]}"
    if [[ ${words[1]} =~ ^(view|capture)$ || $1 == *--view* ]]; then
        # These wait for a person or a program. It is enough that they take their arguments and get that far.
        HOME=$PWD timeout -k 20 1 unshare --user --map-root-user --net bash -c "ip link set lo up; exec $1" >out 2>err || status=$?
        [[ $status == 124 ]] || grep -q "cannot find the host" err || fail "$block: \`$1\` exited $status: $(cat err)"
        return
    fi
    i=2 bash -c "$1" >out 2>err || status=$?
    # A verdict on times can go either way.
    [[ $status == 0 || ($status == 1 && ${words[1]} =~ ^(check|diff)$) ]] || fail "$block: \`$1\` exited $status: $(cat err)"
}

test_every_zonetick_command_in_the_manual_runs() {
    scene=$PWD/scene
    mkdir scene
    record -- manual_program
    # Long enough for the ranges that are asked for.
    exits 0 zonetick merge t.ztk t.ztk --offset 20s -o scene/t.ztk
    for name in client server old new base-1 new-1; do
        cp t.ztk scene/$name.ztk
    done
    exits 0 zonetick export t.ztk --format chrome -o scene/build.json
    cp scene/build.json scene/trace.json
    echo 'zone load' >scene/perf.rules

    export PATH=$PATH:/usr/sbin
    blocks_of sh
    local count=0
    for block in *.sh; do
        mkdir "$block.d"
        cd "$block.d" || fail 'no folder'
        set_the_scene
        while read -r line; do
            run_line "${line% |}"
            count=$((count + 1))
        done < <(sed -n '/\\$/{N;s/\\\n//}; s/^ *\(zonetick .*\)/\1/p' "../$block")
        cd .. || fail 'no folder'
    done
    ((count >= 40)) || fail "only $count commands were found"
}
