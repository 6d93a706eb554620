# shellcheck shell=bash
# Python and Rust, for their bindings.
python_headers='python3-dev:test -x /usr/bin/python3-config'
bench_needs+=("$python_headers")
test_needs+=("$python_headers")
all_needs+=(
    'python3-pip:/usr/bin/python3 -m pip --version'
    'python3-setuptools:/usr/bin/python3 -c "import setuptools"'
    'python3-wheel:/usr/bin/python3 -c "import wheel"'
    'cargo:test -x /usr/bin/cargo'
    'librust-tracing-dev:ls -d /usr/share/cargo/registry/tracing-0.*'
    'librust-tracing-subscriber-dev:ls -d /usr/share/cargo/registry/tracing-subscriber-*'
)
lint_needs+=(
    'flake8:command -v flake8'
    'mypy:command -v mypy'
    'rustfmt:test -x /usr/bin/rustfmt'
    'rust-clippy:test -x /usr/bin/cargo-clippy'
)

# Python 3.12 and later are hooked in another way than Debian's 3.11. One comes from conda-forge where there is micromamba.
provide_new_python() {
    export NEW_PYTHON=${NEW_PYTHON:-$PWD/build-python/bin/python3}
    if [[ ! -x $NEW_PYTHON ]] && command -v micromamba >/dev/null; then
        echo 'Installing a newer Python' >&2
        micromamba create --yes --quiet --prefix "$PWD/build-python" --override-channels -c conda-forge python=3.15 pip setuptools >/dev/null
    fi
}

# use_debian_rust FOLDER has cargo be Debian's, the oldest that the crate supports. It takes Debian's crates, offline, and
# builds in that folder.
use_debian_rust() {
    export PATH=/usr/bin:$PATH CARGO_HOME=$1 CARGO_TARGET_DIR=$1/target CARGO_NET_OFFLINE=true
    mkdir -p "$1"
    printf '[source.crates-io]\nreplace-with = "debian"\n[source.debian]\ndirectory = "/usr/share/cargo/registry"\n' >"$1/config.toml"
}
