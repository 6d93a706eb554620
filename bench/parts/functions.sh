# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables
# A zone for each function, beside uftrace; and zones that are skipped.
#
# With LUA_SOURCE naming a folder of Lua's sources, it also times that interpreter with everything on.

# traced OPTION... -- PROGRAM... prints the program's own figure.
traced() {
    zonetick record -f -o trace "$@" 2>said || grep -q 'the patterns choose' said
}

round_functions() {
    local shape floor plain arguments count=$((zones / 4))
    for shape in flat wide; do
        if [[ $shape == flat ]]; then
            arguments=(load flat)
        else
            arguments=(wide)
        fi
        local program=${arguments[0]}
        arguments=("${arguments[@]:1}")
        floor=$("${program}_floor" "${arguments[@]}" "$zones")
        plain=$("${program}_plain" "${arguments[@]}" "$zones")
        sample call.$shape.ns "$(traced --functions --no-cull -- "${program}_hooked" "${arguments[@]}" "$zones")"
        sample call.$shape "$(tail -n 1 samples.call.$shape.ns) / $floor"
        sample call.$shape.bytes "$(stat -c %s trace) / $zones"
        sample call.$shape.uftrace "$(uftrace record --no-libcall -d uftrace.data \
            "$(command -v "${program}_pg")" "${arguments[@]}" $count) / $floor"
        sample call.$shape.uftrace.bytes "$(du -sb uftrace.data | cut -f1) / $count"
        rm -rf uftrace.data
        sample call.$shape.skipped "$(traced --functions=main -- "${program}_hooked" "${arguments[@]}" "$zones") - $plain"
        sample zone.$shape.skipped "$(traced --skip '*' -- "${program}_shared" "${arguments[@]}" "$zones") - $plain"
        sample zone.$shape.unrecorded "$("${program}_shared" "${arguments[@]}" "$zones") - $plain"
    done
    sample call.idle "$(wide_hooked "$zones") / $(wide_plain "$zones")"
    [[ -z ${LUA_SOURCE:-} ]] || time_lua
}

time_lua() {
    local script=$source_folder/bench/mixed.lua flags=(-O2 -DLUA_USE_LINUX "$LUA_SOURCE/onelua.c" -lm -ldl)
    [[ -e lua_plain ]] || { cc "${flags[@]}" -o lua_plain && zonetick cc cc "${flags[@]}" -o lua_hooked; }
    measure plain ./lua_plain "$script"
    measure hooked ./lua_hooked "$script"
    measure all zonetick record -f -o trace --functions -- ./lua_hooked "$script" 2>said
    sample call.lua.idle "$(field hooked 1) / $(field plain 1)"
    sample call.lua "$(field all 1) / $(field plain 1)"
}

rows_functions() {
    local shape
    for shape in flat wide; do
        echo "Every function, $shape"
        row '  a traced call: wall time' call.$shape 'x floor' 1.35
        row '  the same under uftrace' call.$shape.uftrace 'x floor'
        row '  file size' call.$shape.bytes B/call
        row '  the same under uftrace' call.$shape.uftrace.bytes B/call
        row '  added by a skipped function' call.$shape.skipped ns 5
        row '  added by a skipped marked zone' zone.$shape.skipped ns 5
        row '  of which with no recording at all' zone.$shape.unrecorded ns
    done
    row 'wide with hooks, not recorded' call.idle 'x plain' 1.03
    if [[ -n ${LUA_SOURCE:-} ]]; then
        row 'Lua with hooks, not recorded' call.lua.idle 'x plain' 1.03
        row 'Lua, every function, culling on' call.lua 'x plain' 1.25
    fi
}
