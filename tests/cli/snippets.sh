# shellcheck shell=bash disable=SC2154 # lib.sh sets $started
# Compiles the manual's code, and runs its zonetick commands as they are written.

# shellcheck source=tests/manual/blocks.sh
source "$SOURCE/tests/manual/blocks.sh"

test_every_block_of_c_and_cpp_compiles() {
    blocks_of c
    blocks_of cpp
    local count=0
    for block in *.c *.cpp; do
        # What is not a whole file is the body of a function.
        if ! grep -q '^{' "$block" || ! grep -q '^#include' "$block"; then
            { grep '^#include' "$block" || true; } >whole
            printf '#include "context.h"\ntask fragment(void)\n{\n%s\n}\n' "$(grep -v '^#include' "$block")" >>whole
            mv whole "$block"
        fi
        local compiler=(gcc)
        [[ $block == *.c ]] || compiler=(g++ -std=c++20 -Wno-return-type)
        for switch in -UZONETICK_ENABLE -DZONETICK_ENABLE; do
            quietly "${compiler[@]}" $switch -Werror -I"$SOURCE/include" -I"$SOURCE/tests/manual" \
                -I"$SOURCE/include/zonetick-tracy" "$(pkg-config --cflags-only-I lua5.4 | xargs)" -fsyntax-only "$block"
        done
        count=$((count + 1))
    done
    ((count >= 10)) || fail "only $count blocks were found"
}

# What the commands speak of.
set_the_scene() {
    for name in game old new viewer server; do
        ln -s program $name
    done
    ln -s "$BUILD" build
    cp "$scene"/* .
}

run_line() {
    local status=0 words
    read -ra words <<<"$1"
    # A trace that is about to be recorded is not there yet.
    [[ ! $1 =~ \ (record|capture)\ .*-o\ ([a-z]+)\.ztk ]] || rm -f "${BASH_REMATCH[2]}"{,.1}.ztk
    if [[ ${words[1]} =~ ^(view|capture)$ || $1 == *--view* ]]; then
        # These wait for a person or a program. It is enough that they take their arguments and get that far. Some
        # name other machines, so they get a network of their own.
        HOME=$PWD timeout -k 20 1 unshare --user --map-root-user --net bash -c "ip link set lo up; exec $1" >out 2>err || status=$?
        [[ $status == 124 ]] || grep -q "cannot find the host" err || fail "$block: \`$1\` exited $status: $(cat err)"
        return
    fi
    i=2 bash -c "${1/ -s 10/ -s 0.2}" >out 2>err || status=$?
    # The patterns are those of some other program.
    [[ $status != 125 || $1 != *' --functions'*\'* ]] || { has err pattern && status=0; }
    # A verdict on times can go either way.
    [[ $status == 0 || ($status == 1 && ${words[1]} =~ ^(check|diff)$) ]] || fail "$block: \`$1\` exited $status: $(cat err)"
}

test_every_zonetick_command_in_the_manual_runs() {
    scene=$PWD/scene
    mkdir scene
    quietly zonetick cc gcc -DZONETICK_ENABLE -I"$SOURCE/include" "$SOURCE/tests/manual/program.c" "$BUILD/libzonetick.a" -o scene/program
    cp "$SOURCE/examples/functions/queens.c" scene
    start sh -c 'while :; do sleep 0.01; done'
    export PID=$started
    record --heap -- manual_program
    # Long enough for the ranges that are asked for.
    exits 0 zonetick merge t.ztk t.ztk --offset 20s -o scene/t.ztk
    for name in client server old new base-1 new-1 game.1; do
        cp t.ztk scene/$name.ztk
    done
    exits 0 zonetick export t.ztk --format chrome -o scene/build.json
    cp scene/build.json scene/trace.json
    echo 'zone load' >scene/perf.rules

    export PATH=$PATH:/usr/sbin
    blocks_of sh
    rm tutorial.md.* # it has the next test
    rm tracepoints.md.* # these need the files that the page gives, and are run with them in the suites for tracepoints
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

test_the_tutorial_leads_from_the_stutter_to_a_gate() {
    cp "$SOURCE"/examples/game/* .
    export CPATH=$SOURCE/include LIBRARY_PATH=$BUILD LD_LIBRARY_PATH=$BUILD
    blocks_of sh
    blocks_of diff
    local steps
    mapfile -t steps < <(printf '%s\n' tutorial.md.* | sort -V)
    for step in "${steps[@]:0:${#steps[@]}-1}"; do
        if [[ $step == *.diff ]]; then
            local text
            text=$(<main.c)
            printf '%s\n' "${text/"$(sed -n 's/^[ -]//p' "$step")"/"$(sed -n 's/^[ +]//p' "$step")"}" >main.c
        elif ! grep -q '^zonetick view' "$step"; then
            exits 0 bash -e "$step"
        fi
    done
    exits 1 bash -e "${steps[-1]}"
    has out 'sort:count'
    stats game.ztk 'row("sort").count == 40'
    stats fixed.ztk 'row("sort").count == 5'
}
