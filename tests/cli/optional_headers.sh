# shellcheck shell=bash
# The headers for Lua and for GPUs, as users' compilers see them, and the manual's snippets.

strict=(-Wall -Wextra -Wshadow -Wpedantic -Wconversion -Wundef -Wformat=2 -Werror "-I$SOURCE/include")

# Compiles a file as old C and as old C++, with both compilers, on and off.
draws_no_warning() {
    local cpp=(-x c++ -std=c++11 -Wold-style-cast -Wzero-as-null-pointer-constant)
    local picky=(-Wextra-semi-stmt -Wreserved-identifier -Wcomma -Wimplicit-fallthrough)
    for switch in -UZONETICK_ENABLE -DZONETICK_ENABLE; do
        gcc -std=c99 -O1 $switch "${strict[@]}" "$@" -c -o x.o
        g++ "${cpp[@]}" $switch "${strict[@]}" "$@" -fsyntax-only
        "$CLANG" -std=c99 $switch "${strict[@]}" "${picky[@]}" "$@" -fsyntax-only
        "$CLANG" "${cpp[@]}" $switch "${strict[@]}" "${picky[@]}" "$@" -fsyntax-only
    done
}

# snippet PAGE LANGUAGE NUMBER
snippet() {
    awk -v start="\`\`\`$2" -v wanted="$3" '/^```/ { inside = $0 == start && ++seen == wanted; next } inside' "$SOURCE/docs/$1.md" |
        grep '' || fail "$1.md has no such snippet"
}

lua_headers() {
    pkg-config --variable=includedir "$1" | sed "s|^/usr/include\$|&/$1|"
}

test_the_gpu_headers_draw_no_warning() {
    draws_no_warning "$SOURCE/tests/gpu/every_macro.c"
}

test_the_gpu_headers_leave_nothing_when_off() {
    for flags in -O0 -O2 '-O2 -x c++'; do
        # shellcheck disable=SC2086 # a list of words
        gcc $flags "-I$SOURCE/include" -c "$SOURCE/tests/gpu/every_macro.c" -o off.o
        never_prints 'ztk| (vk|cl|gl)' nm off.o
        never_prints 'a name' strings off.o
    done
    same "$(nm -u off.o | grep -c .)" 1
}

test_the_snippets_for_gpus_compile() {
    for number in 1 2 3 4; do
        snippet gpu c $number >snippet.c
        gcc -DZONETICK_ENABLE "${strict[@]}" -fsyntax-only snippet.c
        gcc "${strict[@]}" -fsyntax-only snippet.c
    done
}

test_the_lua_header_draws_no_warning() {
    snippet lua c 1 >snippet.c
    for lua in lua5.1 lua5.4; do
        draws_no_warning -isystem "$(lua_headers $lua)" snippet.c
    done
}

test_the_snippets_for_lua_run() {
    snippet lua lua 1 >script.lua
    ln -s "$BUILD" build
    eval "$(snippet lua sh 1)"
    stats t.ztk --by parent 'parents == {"null/update": 3, "update/think": 3}'

    { snippet lua c 1 && echo 'int main(int count, char **words) { return run(words[count - 1]); }'; } >snippet.c
    # shellcheck disable=SC2046 # a list of words
    gcc -DZONETICK_ENABLE "-I$SOURCE/include" snippet.c "$BUILD/libzonetick.a" $(pkg-config --cflags --libs lua5.3) -o embedded
    record -- ./embedded "$(<script.lua)"
    info t.ztk 'clean and .zones == 6 and .frames == 2'
}

test_the_example_draws_what_its_script_says() {
    export LIBGL_ALWAYS_SOFTWARE=1 XDG_CACHE_HOME=$PWD/cache
    record -- render 25 picture.ppm
    info t.ztk 'clean and .frames == 25 and .gpu_zones == 100 and .fibers == 1'
    stats t.ztk --of gpu --by parent 'parents == {"null/whole frame": 25, "whole frame/sky": 25, "whole frame/glow": 25, "whole frame/sparks": 25}'
    stats t.ztk --by parent 'parents | .["run_frame/move_sparks"] == 25 and .["rocket/burst"] == 1'
    (($(tail -c +16 picture.ppm | od -An -v -tu1 -w3 | sort -u | wc -l) > 200)) || fail 'the picture is blank'

    report_holds explain t.ztk 'whole frame' '.calls == 25 and ([.phases[].name] | sort) == ["glow", "sky", "sparks"]'
    exits 0 zonetick check t.ztk --zone 'whole frame' --zone burst --budget 'whole frame:p99<100s'
    exits 1 zonetick check t.ztk --budget 'whole frame:p99<1ns'
    zonetick export t.ztk --format chrome -o t.json 2>/dev/null
    holds t.json '[.traceEvents[] | select(.name == "whole frame" and .ph == "X")] | length == 25'

    echo 'function on_frame() draw.pass("sky", error) end' >bad.lua
    exits 1 render 1 picture.ppm bad.lua
    has err 'render: '
}
