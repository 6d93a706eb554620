# shellcheck shell=bash
# Against perf and debuginfod's own client, and on other systems.
# shellcheck source=tests/stacks/lib.sh
source "$SOURCE/tests/stacks/lib.sh"

test_shares_agree_with_perf() {
    need_sampling
    # Both watch one run, so that nothing but they can differ.
    record --sample -- perf record -q -N --no-bpf-event -e cpu-clock:u -F 997 -o perf.data -- stacked_plain shares 1000
    perf report -i perf.data --stdio --sort symbol >perf.txt 2>perf.err
    local name share
    for name in heavy_loop medium_loop light_loop; do
        share=$(awk -v name=$name '$3 == name { print $1 + 0 }' perf.txt)
        stats t.ztk --of samples --thread stacked_plain "row(\"$name\").self_percent - $share | fabs < 5"
    done
}

test_go_has_names_when_stripped_and_its_leaves_have_callers() {
    need_sampling
    cat >sum.go <<'END'
package main
//go:noinline
func leaf(n int) (s int) { for i := 0; i < n; i++ { s += i * i }; return }
//go:noinline
func middle() int { return leaf(1000000) + 1 }
func main() { for i := 0; i < 300; i++ { middle() } }
END
    local flag
    for flag in '' '-s -w' '-s -w -linkmode=external'; do
        GOCACHE=$PWD/cache go build ${flag:+-buildmode=pie} -ldflags="$flag" -o sum sum.go
        record --sample -- ./sum
        stats t.ztk --of samples '.rows[0] | .name == "main.leaf" and .self_percent > 80'
        [[ $(uname -m) != x86_64 ]] || stats t.ztk --of samples --by stack \
            '.rows[0].stack == "main.leaf <- main.middle <- main.main <- runtime.main <- runtime.goexit"'
    done
}

test_rusts_names_are_demangled() {
    need_sampling
    cat >shapes.rs <<'END'
trait Area { fn area(&self) -> u64; }
struct Square<T>(T);
impl<T: Copy + Into<u64>> Area for Square<T> {
    #[inline(never)]
    fn area(&self) -> u64 {
        let (mut sum, mut i) = (self.0.into(), 0);
        while i < 100_000_000 { sum ^= unsafe { std::ptr::read_volatile(&i) }; i += 1; }
        sum
    }
}
fn main() { println!("{}", Square(std::env::args().count() as u32).area()); }
END
    local scheme debug type
    for build in 'legacy 0 T' 'legacy 2 T' 'v0 0 u32' 'v0 2 u32'; do
        read -r scheme debug type <<<"$build"
        RUSTC_BOOTSTRAP=1 rustc -O -Z unstable-options -C symbol-mangling-version="$scheme" -C debuginfo="$debug" shapes.rs
        record --sample -- ./shapes
        stats t.ztk --of samples --no-inlines ".rows[0].name == \"<shapes::Square<$type> as shapes::Area>::area\"
            and all(.rows[]; .name | test(\"^_ZN|^_R|::h[0-9a-f]{16}\") | not)"
    done
}

test_debuginfod_is_asked_only_when_told() {
    library a
    local build
    build=$(readelf -n a.so | awk '/Build ID/ { print $3 }')
    mkdir -p "server/buildid/$build"
    objcopy --only-keep-debug a.so "server/buildid/$build/debuginfo"
    strip a.so
    export DEBUGINFOD_URLS=file://$PWD/server DEBUGINFOD_CACHE_PATH=$PWD/cache
    exits 139 zonetick record -o crash.ztk --crash-stack -- stacked crash plain
    record -- stacked plugins ./a.so
    exits 0 zonetick symbolize t.ztk -o unasked.ztk
    third_frames unasked.ztk '.frames[0].function | startswith("a.so+0x")'
    [[ ! -e cache ]] || fail "debuginfod's client ran"
    exits 0 zonetick symbolize t.ztk --debuginfod -o asked.ztk
    third_frames asked.ztk '.frames[0].function == "in_a"'
    DEBUGINFOD_URLS='' exits 2 zonetick symbolize t.ztk --debuginfod -o none.ztk
    has err DEBUGINFOD_URLS
}

# on_system COMPILER [FLAG...] builds the scenes with the copy-in client, and plays them through $runner.
on_system() {
    "$@" -Og -g -fno-omit-frame-pointer -fno-optimize-sibling-calls -D_GNU_SOURCE -DZONETICK_ENABLE -pthread \
        -I"$BUILD/amalgamation" -I"$SOURCE/tests/programs" "$BUILD/amalgamation/zonetick.c" \
        "$SOURCE"/tests/{programs/subject,stacks/calls,stacks/running,stacks/crashes}.c -o foreign
    for depth in 4 $((0x10000 + 4)); do
        ZONETICK_OUTPUT=t.ztk exits 0 "${runner[@]}" ./foreign calls $depth
        stats t.ztk --by stack 'counts(.stack)["leaf <- middle <- outer <- scene_calls <- main"] == 3'
    done
    ZONETICK_OUTPUT=t.ztk exits 0 "${runner[@]}" ./foreign wild
    stats t.ztk --by stack '([.rows[].count] | add) >= 1800 and all(.rows[]; .stack | startswith("leaf <- below_wild_pointer"))'
}

with_a_library() {
    compiler=$1 library a
    ZONETICK_OUTPUT=t.ztk exits 0 "${runner[@]}" ./foreign plugins ./a.so
    third_frames t.ztk '.frames[0].function == "in_a"'
}

test_stacks_on_arm64() {
    local runner=(qemu-aarch64 -cpu cortex-a72 -L /usr/aarch64-linux-gnu)
    on_system aarch64-linux-gnu-gcc -mbranch-protection=standard
    with_a_library aarch64-linux-gnu-gcc
}

test_stacks_with_musl() {
    local runner=()
    on_system musl-gcc
    with_a_library musl-gcc
}

test_stacks_samples_and_crashes_of_a_static_32_bit_program() {
    local runner=()
    on_system i686-linux-gnu-gcc -static
    need_sampling
    record --sample -- ./foreign shares 100
    stats t.ztk --of samples --zone inner '.rows[0].name == "light_loop"'
    exits 139 zonetick record -f -o t.ztk --crash-stack -- ./foreign crash plain
    info t.ztk '.crashes[0].stack | startswith("fault <- doomed <- scene_crash")'
}
