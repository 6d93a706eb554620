# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables
# A named zone in Lua, beside two calls of an empty C function.

round_lua() {
    local lua floor
    for lua in lua5.1 lua5.3 lua5.4 luajit; do
        floor=$(load_floor flat "$zones")
        with_zonetick $lua $((zones / 4))
        sample $lua.ns "$(field each 1)"
        sample $lua "$(field each 1) / $floor"
        sample $lua.hook.ns "$(field each 3)"
        sample $lua.hook "$(field each 3) / $floor"
    done
}

rows_lua() {
    local lua
    for lua in lua5.1 lua5.3 lua5.4 luajit; do
        row "$lua: a zone, added to two empty C calls" $lua 'x floor' 4
        row "$lua: the hook, added to a function" $lua.hook 'x floor'
    done
}
