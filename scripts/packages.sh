# shellcheck shell=bash
# What the scripts need of the system, and how they get it.

# Each need is a Debian package and, after the colon, a command that succeeds if the system has what that provides.
build_needs=(
    'gcc:command -v cc'
    'libc6-dev:echo "#include <stdio.h>" | cc -E -'
    'cmake:command -v cmake'
    'make:command -v make'
    'ninja-build:command -v ninja'
    'pkg-config:command -v pkg-config'
    'libzstd-dev:pkg-config --exists libzstd'
    'libelf-dev:pkg-config --exists libelf'
)

viewer_needs=(
    'libmicrohttpd-dev:pkg-config --exists libmicrohttpd'
    'libcapstone-dev:pkg-config --exists capstone'
    'nodejs:command -v node'
    'npm:command -v npm'
)

# shellcheck disable=SC2034,SC2016 # for the scripts that read this file, and for eval
test_needs=(
    'chromium:command -v "${CHROMIUM:-chromium}"'
    'g++:command -v g++'
    'libcmocka-dev:pkg-config --exists cmocka'
    'jq:command -v jq'
    'zstd:command -v zstd'
    'strace:command -v strace'
    'time:test -x /usr/bin/time'
    'bsdutils:command -v script'
    'clang-LLVM:llvm_tool clang'
    'clang-tidy-LLVM:llvm_tool clang-tidy'
)

# The formatter's output differs between versions, so lint is held to one.
# shellcheck disable=SC2034
lint_needs=(
    'clang-19:command -v clang-19'
    'clang-format-19:command -v clang-format-19'
    'clang-tidy-19:command -v clang-tidy-19'
    'shellcheck:command -v shellcheck'
    'git:command -v git'
)

# shellcheck disable=SC2034
all_needs=(
    'clang-19:command -v clang-19'
    'libclang-rt-19-dev:ls /usr/lib/llvm-19/lib/clang/19/lib/linux/libclang_rt.fuzzer*'
    'lld-19:command -v ld.lld-19'
    'llvm-19-linker-tools:test -e /usr/lib/llvm-19/lib/LLVMgold.so'
    'binutils:command -v ld.gold'
    'iproute2:command -v ip || test -x /usr/sbin/ip'
    'util-linux:command -v unshare && command -v nsenter'
    'mount:command -v mount'
    'firefox-esr:command -v firefox-esr || command -v firefox'
)

bench_needs=()

# Each part of the project adds its own.
for needs in scripts/needs/*.sh; do
    # shellcheck source=/dev/null
    [[ ! -e $needs ]] || source "$needs"
done
test_needs+=("${build_needs[@]}" "${viewer_needs[@]}")
bench_needs+=("${build_needs[@]}" "${viewer_needs[@]}")

llvm_tool() {
    command -v "$1-19" || command -v "$1"
}

missing_of() {
    local need
    for need in "$@"; do
        eval "${need#*:}" >/dev/null 2>&1 || echo "${need%%:*}"
    done | sort -u
}

# Puts a package's files under build-unpacked, and runs none of its scripts.
unpack() {
    mkdir -p build-unpacked
    (cd build-unpacked && apt-get -qq download "$1" && dpkg-deb --extract "$1"_*.deb . && rm "$1"_*.deb)
}

# Installs whichever of the needs are missing, or lists them where it cannot. One named unpacked/NAME is only unpacked.
provide() {
    local missing sudo=() llvm='' package installed=()
    mapfile -t missing < <(missing_of "$@")
    ((${#missing[@]} > 0)) || return 0
    ((EUID == 0)) || sudo=(sudo)
    if ! command -v apt-get >/dev/null || ! command -v "${sudo[0]:-true}" >/dev/null; then
        echo "Please install what these Debian packages provide, and run this again: ${missing[*]/-LLVM/}" >&2
        exit 1
    fi
    echo "Installing ${missing[*]/-LLVM/}" >&2
    "${sudo[@]}" apt-get -qq update
    if apt-cache show clang-19 >/dev/null 2>&1; then
        llvm=-19
    fi
    for package in "${missing[@]/-LLVM/$llvm}"; do
        if [[ $package == unpacked/* ]]; then
            unpack "${package#*/}"
        else
            installed+=("$package")
        fi
    done
    "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -y -o DPkg::Lock::Timeout=300 \
        install --no-install-recommends "${installed[@]}" >/dev/null
}

# Configures and builds a preset, and shows the output only if that fails.
build_quietly() {
    local log
    echo "Building ($1); the first time takes a minute or two" >&2
    log=$({ cmake --preset "$1" && cmake --build --preset "$1" --parallel "$(nproc)"; } 2>&1) || {
        echo "$log" >&2
        exit 1
    }
}
