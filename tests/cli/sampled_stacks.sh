# shellcheck shell=bash disable=SC2154,SC2016 # lib.sh sets $started; JavaScript has variables too
# Samples have whole stacks, or say that they are cut; and their code has names, wherever it came from.
# shellcheck source=tests/stacks/lib.sh
source "$SOURCE/tests/stacks/lib.sh"

need_unwinding() {
    need_sampling
    [[ $(uname -m) == x86_64 ]] || skip processor 'it needs x86-64'
}

# top_stack PATTERN expects the commonest stack to match.
top_stack() {
    stats t.ztk --of samples --by stack ".rows[0].stack | test(\"$1\")"
}

test_deep_stacks_without_frame_pointers_are_whole() {
    need_unwinding
    record --sample -- stacked_frameless far_down 200
    top_stack '^light_loop <- light( <- go_down){200} <- scene_far_down <- main <- .* <- _start$'
    exits 0 zonetick trim t.ztk --from 1ns -o copy.ztk
    stats copy.ztk --of samples 'row("main").total_samples >= row("light_loop").self_samples'
}

test_stacks_go_through_handlers_the_c_library_and_realigned_frames() {
    need_unwinding
    record --sample -- stacked_frameless in_handler 2
    top_stack '^spin <- handler <- [(]signal[)] <- .* <- compare_slowly <- .* <- realigned <- scene_in_handler <- main <- .* <- _start$'
}

test_a_stack_beyond_the_copy_says_that_it_is_cut() {
    need_unwinding
    record --sample -- stacked_frameless big_frame 70000
    top_stack '^spin <- with_buffer <- (scene_big_frame <- )?[(]stack cut[)]$'
    stats t.ztk --of samples '.cut_stacks == row("(stack cut)").total_samples and .cut_stacks >= row("spin").total_samples'
    exits 0 zonetick stats t.ztk --of samples
    has out 'cut short'
    record --sample=4000 --unwind -- stacked_frameless big_frame 40000
    top_stack '^spin <- with_buffer <- scene_big_frame <- main <- .* <- _start$'
    # Frame pointers lead on from there, as far as the kernel follows them.
    record --sample -- stacked_plain big_frame 100000
    top_stack '^spin <- with_buffer <- scene_big_frame <- main <- '
    record --sample -- stacked_plain far_down 2000
    top_stack '^light_loop <- light( <- go_down)+ <- [(]stack cut[)]$'
}

test_a_stripped_function_is_one_row() {
    need_sampling
    local start
    for link in -pie -static; do
        echo 'volatile int v; __attribute__((noinline)) void big(void) {' "$(seq -f 'v += %g;' 200)" '}
            int main(void) { for (int i = 0; i < 400000; i++) big(); }' | cc -O1 $link -x c - -o a
        start=$(nm a | awk '$3 == "big" { sub(/^0*/, ""); print $1 }')
        strip a
        record --sample -- ./a
        stats t.ztk --of samples ".rows[0] | .name == \"a+0x$start\" and .self_percent > 80"
        holds report.json 'any(.unnamed[]; .reason == "no_symbol" and (.remedy | test("do not strip")))'
    done
}

test_assembly_without_sizes_or_tables_is_named_and_cut() {
    need_unwinding
    echo '__asm__(".text; by_hand: xor %ebp, %ebp; mov $300000000, %eax; 1: dec %eax; jnz 1b; xor %edi, %edi; mov $60, %al; syscall");
        void by_hand(void); int main(void) { by_hand(); }' | cc -O0 -x c - -o a
    record --sample -- ./a
    top_stack '^by_hand <- [(]stack cut[)]$'
}

test_the_package_with_the_missing_names_is_named() {
    need_sampling
    local package
    package=$(dpkg -S /bin/gzip /usr/bin/gzip 2>/dev/null | cut -d: -f1 || true)
    head -c 4000000 /dev/urandom >noise
    record --sample -- /bin/gzip noise
    exits 0 zonetick stats t.ztk --of samples
    has out "gzip has no symbols there. Install ${package:-its package\'s }-dbgsym"
}

test_a_program_that_was_deleted_keeps_its_names_and_stacks() {
    need_unwinding
    cc -O1 -x c - -o gone <<<'#include <unistd.h>
        int main(void) { unlink("gone"); while (access("stop", F_OK) != 0) for (volatile int i = 0; i < 100000; i++); }'
    start zonetick record --sample -o t.ztk -- ./gone
    eventually trace_has t.ztk '.samples > 20'
    touch stop
    finishes 0 "$started"
    top_stack '^main <- .* <- _start$'
}

# records_made_code ARGUMENT... records that scene, and removes its map.
records_made_code() {
    record --sample -- stacked_frameless made_code "$@"
    rm -f "/tmp/perf-$(<out).map"
}

test_code_made_at_run_time_is_named_by_its_map() {
    need_unwinding
    records_made_code 'a "name", with <odd> text' run
    top_stack '^spin <- called_by_made_code <- a .name., with <odd> text <- scene_made_code <- main <- '
    records_made_code py::like_pythons run
    top_stack '^spin <- called_by_made_code <- py::like_pythons <- scene_made_code <- main <- '
    records_made_code run listed_at_exit
    top_stack '^spin <- called_by_made_code <- listed_at_exit <- scene_made_code <- '
    records_made_code run
    stats t.ztk --of samples 'any(.unnamed[]; .remedy | test("--perf-basic-prof"))'
}

has_named() {
    zonetick stats t.ztk --of samples | grep -q "$1"
}

test_an_address_that_is_used_again_has_each_name_in_its_time() {
    need_unwinding
    start zonetick record --sample -o t.ztk -- stacked_frameless made_code first run wait second run >out
    eventually has_named first
    touch go
    finishes 0 "$started"
    rm "/tmp/perf-$(<out).map"
    stats t.ztk --of samples 'row("first").total_samples > 0 and row("second").total_samples > 10'
}

test_javascript_is_named_and_walked_through() {
    need_unwinding
    record --sample -- node --perf-basic-prof -e \
        'function hot() { let s = 0; for (let i = 0; i < 3e8; i++) s = s + i | 0; return s }; hot(); console.log(`${process.pid}`)'
    rm "/tmp/perf-$(<out).map"
    top_stack '^[A-Za-z]+:.hot .*node::Start'
}

test_threads_too_brief_for_a_sample_are_counted() {
    need_sampling
    record --sample=10 -- stacked_plain brief_threads 200
    stats t.ztk --of samples '.unsampled_threads >= 190 and .unsampled_threads_ns > 1e9 and .running_ns >= .unsampled_threads_ns'
    exits 0 zonetick stats t.ztk --of samples
    has out 'threads with no sample, and so in no row'
    record --sample -- stacked_plain brief_threads 20
    stats t.ztk --of samples '.unsampled_threads <= 1 and row("brief_thread").total_samples > 0'
}

test_offline_cores_get_no_rings() {
    need_sampling
    LD_PRELOAD=$BUILD/tests/liboffline_cores.so record --sample -- stacked_plain shares 100
    stats t.ztk --of samples '.rows[0].name == "heavy_loop"'
}
