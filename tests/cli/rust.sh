# shellcheck shell=bash
# The Rust crate, as it is installed, and Rust code that calls Tracy's C interface.
# shellcheck source=scripts/needs/languages.sh
source "$SOURCE/scripts/needs/languages.sh"
use_debian_rust "$PWD/cargo"
# shellcheck source=tests/manual/blocks.sh
source "$SOURCE/tests/manual/blocks.sh"

# Leaves a user's project in user/, which depends on the installed crate.
install_crate() {
    quietly cmake --install "$BUILD" --prefix prefix
    mkdir user
    cp -r "$SOURCE"/tests/languages/rust/src user
    sed 's|../../../bindings/rust|../prefix/share/zonetick/rust|' "$SOURCE/tests/languages/rust/Cargo.toml" >user/Cargo.toml
}

test_macros_and_the_layer_for_tracing() {
    install_crate
    quietly cargo build --manifest-path user/Cargo.toml --features enable,tracing
    has user/Cargo.lock "version = \"$(zonetick --version | awk 'NR == 1 { print $2 }')\""
    exits 0 cargo/target/debug/marks
    same "$(<out)" ''

    record -- cargo/target/debug/marks
    info t.ztk 'clean and .plot_points == 3'
    stats t.ztk --by parent 'parents == {"null/an outer zone": 1, "an outer zone/round 0": 2, "an outer zone/round 1": 1,
        "round 0/marks::leaves_early": 2, "round 1/marks::leaves_early": 1, "null/panics": 1,
        "panics/marks::main::{{closure}}": 1}'
    stats t.ztk --thread worker "row(\"panics\") | [.function, .file, .line]
        == [\"marks::main\", \"src/bin/marks.rs\", $(line_of ../languages/rust/src/bin/marks.rs '"panics"')]"
    stats t.ztk --by text --name 'round 1' '.rows[0].text == "é\"1"'
    stats t.ztk --of frames 'counts == {frame: 2}'
    messages t.ztk '[.rows[].text] == ["recording: true"]'
    exits 0 zonetick stats t.ztk --by value:large
    has out 18446744073709551615

    record -- cargo/target/debug/spans
    info t.ztk clean
    stats t.ztk --by parent 'parents == {"null/request": 6, "request/read": 4, "request/reply": 2}'
    stats t.ztk --of spans 'counts == {request: 2, read: 2}'
    stats t.ztk --of values '[.rows[] | [.key, .total]] | sort == [["bytes", 300], ["sent", 14]]'
    stats t.ztk --by text --name request 'counts(.text)["path=\"/a\""] == 2'
    messages t.ztk '[.rows[] | [.text, .severity]] == [range(2) | ["not found code=404", "warning"]]'
}

test_without_its_feature_nothing_is_left() {
    install_crate
    sed -i 's/, "dep:[a-z-]*"//g; /optional = true/d; s|"zonetick/tracing"||' user/Cargo.toml
    CC=false quietly cargo build --manifest-path user/Cargo.toml --release
    same "$(grep -c '^name' user/Cargo.lock)" 2
    exits 0 cargo/target/release/marks
    same "$(<out)" ''
    for trace in ztk_ 'an outer zone' 'recording: '; do
        lacks cargo/target/release/marks "$trace"
    done
}

test_the_example_builds_from_the_source() {
    mkdir copy
    cp -r "$SOURCE"/{bindings,cmake,include,src,LICENSE} copy
    quietly cargo build --manifest-path copy/bindings/rust/Cargo.toml --release --example primes --features enable
    record -- cargo/target/release/examples/primes
    stats t.ztk 'counts == {"primes::count_primes": 20, sieve: 20}'
}

test_tracys_interface_with_and_without_on_demand() {
    [[ $(uname -m) =~ x86_64|aarch64 ]] || skip processor 'the larger context travels in memory here'
    for mode in plain on_demand; do
        quietly rustc --edition 2021 --cfg $mode -L "$BUILD" -l zonetick-tracy "$SOURCE/tests/languages/tracy_binding.rs"
        LD_LIBRARY_PATH=$BUILD record -- ./tracy_binding
        info t.ztk clean
        stats t.ztk --by text '[.rows[] | [.name, .text]] | sort == [["plain", "3 left"], ["renamed", "text"]]'
        stats t.ztk --of values '[.rows[] | [.name, .total]] == [["renamed", 42]]'
    done
}

test_the_manuals_page_runs_as_written() {
    install_crate
    blocks_of toml
    blocks_of rust
    blocks_of console
    local code commands
    mapfile -t code < <(printf '%s\n' rust.md.*.rust | sort -V)
    mkdir -p page/src
    printf '[package]\nname = "page"\nversion = "0.1.0"\nedition = "2021"\n' >page/Cargo.toml
    sed 's|/usr/local|../prefix|; s|^\[dependencies\]|&\ntracing-subscriber = "0.3"|' rust.md.*.toml >>page/Cargo.toml
    {
        sed 's|// \.\.\.|below|' "${code[0]}"
        echo "use tracing_subscriber::prelude::*; fn main() { $(<"${code[1]}") count_primes(7); }"
    } >page/src/main.rs
    quietly cargo build --manifest-path page/Cargo.toml --features profile,zonetick/tracing
    record -- cargo/target/debug/page
    stats t.ztk --of values 'row("page::count_primes").total == 7'

    commands=$(sed -sn '/TRACY_CLIENT/d; s/^\$ //p' rust.md.*.console)
    cd prefix/share/zonetick/rust || fail 'no folder'
    CARGO_TARGET_DIR=target exits 0 bash -ec "$commands"
    stats t.ztk 'row("sieve").count == 20'
}
