# shellcheck shell=bash disable=SC2034 # recorder.sh reads $command, $family and $crash_status
# The command on ARM64 Linux, where it is run, and on macOS and FreeBSD, where it is only compiled and linked.

# shellcheck source=tests/elsewhere/recorder.sh
source "$SOURCE/tests/elsewhere/recorder.sh"
# shellcheck source=scripts/debian_packages.sh
source "$SOURCE/scripts/debian_packages.sh"

# build_command FOLDER OPTION... Without optimisation, which would take three times as long.
build_command() {
    mkdir -p "$1/viewer"
    [[ -e $1/viewer/node_modules ]] || cp -a "$BUILD/viewer/node_modules" "$1/viewer"
    quietly cmake -G Ninja -S "$SOURCE" -B "$1" -DCMAKE_BUILD_TYPE=None -DZONETICK_TOOLS=ON "${@:2}"
    lacks quietly.log 'without the viewer'
    quietly cmake --build "$1" --parallel "$(nproc)" --target zonetick_cli zonetick_static
}

test_arm64_under_qemu() {
    local place=$BUILD/arm64 trace
    local root=$place/root
    local libraries=$root/usr/lib/aarch64-linux-gnu
    if [[ ! -e $place/fetched ]]; then
        mkdir -p "$place"
        (cd "$place" && quietly fetch_root arm64 lib{zstd,elf,dw,iberty,lzma,yajl,sqlite3,archive,microhttpd}-dev)
        # Debian's links are absolute.
        find "$root" -lname '/*' -exec bash -c 'ln -sfn "$0$(readlink "$1")" "$1"' "$root" {} \;
        touch "$place/fetched"
    fi
    PKG_CONFIG_SYSROOT_DIR=$root PKG_CONFIG_LIBDIR=$libraries/pkgconfig:$root/usr/share/pkgconfig build_command "$place/build" \
        -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=aarch64 -DCMAKE_C_COMPILER=aarch64-linux-gnu-gcc -DCMAKE_SYSROOT="$root"
    aarch64-linux-gnu-gcc -DZONETICK_ENABLE -I"$SOURCE/include" "$SOURCE/tests/elsewhere/family.c" "$place/build/libzonetick.a" -o arm

    # A processor without SVE, as in platforms.sh.
    mkdir bin
    printf '#!/bin/sh\nexec qemu-aarch64 -cpu cortex-a72 -L "%s" "%s" "$@"\n' "$root" "$place/build/zonetick" >bin/zonetick
    printf '#!/bin/sh\nexec qemu-aarch64 -cpu cortex-a72 -L "%s" "%s" "$@"\n' "$root" "$PWD/arm" >bin/family
    chmod +x bin/*
    for trace in "$SOURCE"/tests/formats/v2-*.ztk; do
        diff <("$SOURCE/tests/formats/reports" "$trace") <(PATH=$PWD/bin:$PATH "$SOURCE/tests/formats/reports" "$trace") ||
            fail "$trace reads differently"
    done

    command=("$PWD/bin/zonetick") family=$PWD/bin/family crash_status=139
    ulimit -c 0
    passes_on_status_and_arguments
    loses_nothing
    exits 0 "${command[@]}" trim family.ztk -o trimmed.ztk
    exits 0 "${command[@]}" export trimmed.ztk --format chrome -o t.json.gz
    exits 0 "${command[@]}" import t.json.gz -o imported.ztk
    exits 0 "${command[@]}" sql imported.ztk 'SELECT count(*) AS zones FROM zones' --json
    holds out '.rows[0].zones == 1001'
}

# links_with_zig SYSTEM TARGET. No package has the command's libraries for these systems. So it gets this machine's
# headers for them, and an archive that only has the names of their functions. The system's own libraries are zig's lists.
links_with_zig() {
    command -v zig >/dev/null || skip zig 'it is not installed'
    export ZIG_GLOBAL_CACHE_DIR=$BUILD/zig-cache ZIG_LOCAL_CACHE_DIR=$PWD/zig-cache
    local name tool
    mkdir include pkgconfig
    cp -r /usr/include/{zstd.h,zstd_errors.h,zlib.h,zconf.h,sqlite3.h,yajl,archive.h,archive_entry.h,microhttpd.h} include
    for tool in "cc -target $2" ar ranlib; do
        printf '#!/bin/sh\nexec zig %s "$@"\n' "$tool" >"zig-${tool%% *}"
    done
    chmod +x zig-*
    for name in libzstd zlib yajl sqlite3 libarchive libmicrohttpd; do
        printf 'Name: %s\nDescription:\nVersion: %s\nCflags: -I%s/include\nLibs: -L%s -lnames\n' \
            $name "$(pkg-config --modversion $name)" "$PWD" "$PWD" >pkgconfig/$name.pc
        nm -D --defined-only "$(cc -print-file-name="lib$(pkg-config --libs-only-l $name | sed 's/^-l\([^ ]*\).*/\1/').so")"
    done | awk '$2 == "T" { sub(/@.*/, "", $3); print "void " $3 "(void) {}" }' | sort -u >names.c
    ./zig-cc -c names.c -o names.o
    ./zig-ar rcs libnames.a names.o
    PKG_CONFIG_LIBDIR=$PWD/pkgconfig build_command b -DCMAKE_SYSTEM_NAME="$1" -DCMAKE_C_COMPILER="$PWD/zig-cc" \
        -DCMAKE_AR="$PWD/zig-ar" -DCMAKE_RANLIB="$PWD/zig-ranlib" -DCMAKE_INSTALL_NAME_TOOL=true '-DCMAKE_C_FLAGS=-g0 -fno-sanitize=undefined'
    exits 0 file b/zonetick
}

test_macos_compiles_and_links() {
    links_with_zig Darwin aarch64-macos
    has out 'Mach-O 64-bit arm64 executable'
}

test_freebsd_compiles_and_links() {
    links_with_zig FreeBSD x86_64-freebsd
    has out FreeBSD
}
