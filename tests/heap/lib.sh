# shellcheck shell=bash
# What the suites on preloading share.

# hello NAME COMPILER [FLAG...] makes one that prints its arguments and LD_PRELOAD, and exits with 3.
hello() {
    echo '#include <stdio.h>
        #include <stdlib.h>
        int main(int c, char **v) { printf("%s %s [%s]", v[1], v[2], getenv("LD_PRELOAD") ?: ""); puts(""); return c; }' >hello.c
    quietly "$2" hello.c -o "$1" "${@:3}"
}

# is_told PROGRAM REASON: as the program it is refused; as a descendant it runs as ever, and the trace is incomplete.
is_told() {
    exits 125 zonetick record -f -o t.ztk --heap -- "./$1" a b
    has err "$2"
    [[ ! -s out ]] || fail 'it ran'
    exits 125 zonetick record -f -o t.ztk --heap --waits -- sh -c "./$1 a b; echo status \$?"
    has out 'status 3'
    has out 'a b ['
    grep -q "^zonetick: $1 (pid [0-9]*) was not recorded: .*$2" err || fail "$(cat err)"
    same "$(grep -vc '^zonetick: ' err)" 0
    info t.ztk '.complete | not'
}
