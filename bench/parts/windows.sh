# shellcheck shell=bash disable=SC2154 # scripts/bench sets the variables
# A zone as clang-cl builds it, under Wine, beside one on Linux. Each program writes its own file.

# shellcheck source=tests/msvc/toolchain.sh
source "$source_folder/tests/msvc/toolchain.sh"

build_for_windows() {
    local compile=(clang-cl -fuse-ld=lld /O2 /MD -DZONETICK_ENABLE "/I$source_folder/include" "/Tc$source_folder/bench/windows_zones.c")
    cmake -G Ninja -S "$source_folder" -B msvc -DCMAKE_SYSTEM_NAME=Windows -DCMAKE_C_COMPILER=clang-cl -DZONETICK_TOOLS=OFF \
        -DCMAKE_{EXE,SHARED}_LINKER_FLAGS=/manifest:no
    ninja -C msvc zonetick_static zonetick_shared
    "${compile[@]}" msvc/zonetick-static.lib /Femsvc/static.exe
    "${compile[@]}" -DZONETICK_DLL msvc/zonetick.lib /Femsvc/shared.exe
}

# with_own_file COMMAND... leaves what it printed in `each`.
with_own_file() {
    rm -f trace
    ZONETICK_OUTPUT=trace ZONETICK_WHEN_FULL=wait "$@" >each
    zonetick info trace --json | grep -q "\"zones\": $zones,"
}

# In a subshell, which keeps the toolchain's variables to itself.
once_windows() (
    provide "${msvc_needs[@]}"
    use_msvc_abi "$PWD/msvc-lib"
    build_for_windows >/dev/null
    trap stop_wine EXIT
    use_wine "$PWD/wine"
    for ((round = 1; round <= rounds; round++)); do
        for kind in static shared; do
            with_own_file "load_$kind" flat "$zones"
            linux_ns=$(<each)
            with_own_file wine "msvc/$kind.exe" "$zones"
            sample "wine.$kind.ns" "$(field each 1)"
            sample "wine.$kind" "$(field each 1) / $(field each 2)"
            sample "wine.$kind.linux" "$(field each 1) / $linux_ns"
        done
    done
)

rows_windows() {
    local kind
    for kind in static shared; do
        row "clang-cl under Wine: a zone, $kind" wine.$kind 'x floor'
        row "  beside gcc's on Linux" wine.$kind.linux 'x Linux' 1.15
    done
}
