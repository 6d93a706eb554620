# shellcheck shell=bash
# What the suites on stacks and samples share.

need_sampling() {
    zonetick doctor --json >doctor.json
    holds doctor.json 'has("sampling")'
    is_true .sampling <doctor.json || skip sampling "$(jq -r .sampling_refusal doctor.json)"
}

# Calls a function, in a folder of its own; and as root, which is refused nothing, once more as an ordinary user.
# In it, `user_records ARGUMENTS` is `zonetick record` to t.ztk.
as_each_user() {
    mkdir self
    cd self || fail "no folder"
    as_user=()
    "$1"
    cd .. || fail "no folder"
    ((EUID == 0)) || return 0
    mkdir -m 777 ordinary
    chmod 755 .
    cd ordinary || fail "no folder"
    # That user may be unable to reach the build.
    cp "$BUILD/zonetick" "$BUILD"/tests/{stacked,stacked_plain,refusing} .
    as_user=(setpriv --reuid=65534 --regid=65534 --clear-groups env "PATH=$PWD:/usr/bin:/bin")
    # Some systems allow only root.
    if "${as_user[@]}" zonetick doctor | grep 'must be 2 or less'; then
        skip sampling 'it passed as root, and an ordinary user may not sample'
    fi
    "$1"
}

user_records() {
    "${as_user[@]}" zonetick record -f -o t.ztk "$@"
}

source_line() {
    grep -nF -- "$2" "$SOURCE/tests/stacks/$1" | head -n 1 | cut -d: -f1
}

# library NAME [FLAG...] builds NAME.so, whose `run` calls back through the static function in_NAME.
library() {
    cat >"$1.c" <<END
static __attribute__((noinline)) void in_$1(void (*back)(void)) {
    back();
}
void run(void (*back)(void)) { in_$1(back); }
END
    "${compiler:-cc}" -shared -fPIC -g -O1 -fno-omit-frame-pointer -fno-optimize-sibling-calls \
        -Wl,--build-id "$1.c" -o "$1.so" "${@:2}"
}

# third_frames FILE EXPRESSION expects it to be true of the frames above `called_back`, as {frames, unnamed}.
third_frames() {
    stats "$1" --by stack "{frames: [.stack_frames[] | select(.depth == 2)], unnamed} | $2"
}
