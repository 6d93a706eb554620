# shellcheck shell=bash disable=SC2016 # jq has variables of its own
# record --heap: what is recorded, its stacks, and the reports.

allocators=('' libjemalloc.so.2 libtcmalloc_minimal.so.4)

# heap FILE [OPTION...] EXPRESSION, where `under(f)` keeps the rows whose stacks have that function.
heap() {
    stats "${@:1:$#-1}" --of memory --limit 100000 '
        def under(f): map(select(.stack | split(" <- ") | any(test("(^|::)" + f + "\\b"))));
        def sum(key): map(key) | add;
        def leak(size): .live | map(select(.bytes == size)) | if length == 1 then .[0].stack else error("no one leak of \(size)") end;
        def whole: endswith("(stack cut)") | not;
        '"${!#}"
}

test_every_function_of_c_is_seen_once_with_each_allocator() {
    for allocator in "${allocators[@]}"; do
        LD_PRELOAD=$allocator record --heap -- allocating functions
        lacks err 'cannot be preloaded'
        heap t.ztk '.by_stack | under("use_every_function") | sum(.allocations) == 22 and sum(.frees) == 11 and
            sum(.allocated_bytes) == 2 * (2097152 - 1024) and sum(.live_bytes) == 2097152 - 1024 - 524288 + 131072'
        heap t.ztk '.rows[0] | .name == "heap" and .unmatched_frees == 0 and .reallocations >= 2'
        info t.ztk clean
    done
}

expect_every_form() {
    heap t.ztk '(.by_stack | under("use_every_form") | sum(.allocations) == 12 and sum(.frees) == 12 and
            sum(.allocated_bytes) == 524288 - 128) and (.by_stack | under("make_reserve") | sum(.frees) == 1) and
        (leak(4321) | contains("leak_afterwards")) and .rows[0].unmatched_frees == 0'
}

test_every_new_and_delete_is_seen_once_with_each_allocator() {
    for allocator in "${allocators[@]}"; do
        LD_PRELOAD=$allocator record --heap -- allocating_cpp
        expect_every_form
    done
    quietly c++ -std=c++17 -O1 -g -fno-builtin "$SOURCE/tests/heap/allocating.cpp" -o linked -l:libjemalloc.so.2
    record --heap -- ./linked
    expect_every_form
}

test_cpp_that_a_c_program_loads_can_still_throw() {
    quietly c++ -std=c++17 -O1 -g -fno-builtin -shared -fPIC "$SOURCE/tests/heap/allocating.cpp" -o cpp.so
    record --heap -- allocating plugins ./cpp.so
    expect_every_form
}

test_an_allocators_own_functions_are_seen_and_work_without_it() {
    for allocator in "${allocators[@]}"; do
        LD_PRELOAD=$allocator record --heap -- allocating extensions
        heap t.ztk '.by_stack | under("scene_extensions") | sum(.allocated_bytes) == 321000 and sum(.live_bytes) == 300000'
    done
}

test_a_failed_call_changes_nothing() {
    record --heap -- allocating failures
    heap t.ztk '.by_stack | under("fail_to_allocate") | sum(.allocated_bytes) == 782 and sum(.live_bytes) == 777'
}

test_the_peak_leaks_and_short_lives_by_stack_and_by_zone() {
    record --heap -- allocating_zones phases
    heap t.ztk '.rows[0].peak_bytes == 4504321 and .rows[0].short_lived == 500 and
        [.peak[] | [.zone, .blocks, .bytes]] == [["index", 1, 2500000], ["load", 10, 2000000], [null, 1, 4321]] and
        (.peak | under("build_index") | length) == 1 and
        [.short_lived[] | [.zone, .blocks, .bytes]] == [["print", 500, 20000]] and
        (.live | length) == 1 and (leak(4321) | contains("scene_phases"))'
    heap t.ztk --by parent '[.rows[] | [.parent, .peak_bytes, .at_peak_bytes, .short_lived]][1:] ==
        [["index", 2500000, 2500000, 0], ["load", 2000000, 2000000, 0], ["print", 40, 0, 500]]'
    heap t.ztk --by stack '.rows | under("big_but_alone")[0] | .peak_bytes == 3000000 and .at_peak_bytes == 0'
    exits 0 zonetick stats t.ztk --of memory
    has out 'What made the peak'
    has out 'Never freed'
}

weights() {
    exits 0 zonetick export t.ztk --format folded "$@" -o -
    awk -F'[; ]' '{ print $(NF - 1) "=" $NF }' out | sort | xargs
}

test_flame_graphs_weigh_bytes() {
    record --heap -- allocating phases
    same "$(weights)" 'build_index=2500000 leak=4321 load_image=2000000'
    same "$(weights --of leaks)" 'leak=4321'
    same "$(weights --of short-lived)" 'format_line=20000'
    same "$(weights --of allocated)" 'big_but_alone=3000000 build_index=2500000 format_line=20000 leak=4321 load_image=2000000'
    exits 0 zonetick export t.ztk --format speedscope --of leaks -o t.json
    holds t.json '.profiles | length == 1 and .[0].unit == "bytes" and .[0].weights == [4321]'
}

test_stacks_are_whole_without_frame_pointers_or_say_that_they_are_cut() {
    record --heap -- allocating stacks
    heap t.ztk '(leak(101) | whole and contains("qsort") and contains("scene_stacks")) and
        (leak(102) | whole and contains("realigned") and contains("scene_stacks")) and
        (leak(103) | whole and ([scan("descend")] | length) == 101 and contains("main")) and
        (leak(104) | (whole | not) and ([scan("descend")] | length) > 120) and
        (leak(105) | whole and contains("leak_in_thread")) and (leak(106) | contains("leak_in_fiber"))'
    # Elsewhere the kernel's code for returning from a handler has no tables.
    if [[ $(uname -m) == x86_64 ]]; then
        heap t.ztk 'leak(110), leak(112) | whole and contains("handle_and_leak") and contains("raise_signal")'
    fi
}

# plugin NAME FRAME_BYTES SIZE [FLAG...]
plugin() {
    echo "void *malloc(unsigned long); void *volatile kept;
        __attribute__((noinline)) void $1(void) { volatile char frame[$2] = {0}; kept = malloc($3); frame[1] = 1; }
        int plug(void) { $1(); return 0; }" >plugin.c
    quietly cc -O1 -fomit-frame-pointer -shared -fPIC plugin.c -o "$1.so" "${@:4}"
}

test_a_library_in_anothers_place_has_its_own_rules() {
    plugin aaa 1000 201
    plugin bbb 3000 202
    plugin ccc 200 203 -fno-asynchronous-unwind-tables -fno-unwind-tables
    record --heap -- allocating plugins ./aaa.so ./bbb.so ./ccc.so
    heap t.ztk '(leak(201) | whole and contains("aaa") and contains("scene_plugins")) and
        (leak(202) | whole and contains("bbb") and contains("scene_plugins")) and
        (leak(203) | (whole | not) and contains("ccc"))'
}

# loader CALL makes a program that loads lib/aaa.so, which only its own search path leads to.
loader() {
    mkdir -p lib
    plugin aaa 10 201
    mv aaa.so lib
    echo "#include <dlfcn.h>
        int main(void) { void *found = $1; return found ? ((int (*)(void))dlsym(found, \"plug\"))() : 9; }" >loader.c
    quietly cc -D_GNU_SOURCE loader.c -o loader -ldl -Wl,--enable-new-dtags,-rpath,'$ORIGIN/lib'
}

test_a_library_is_found_along_its_callers_path() {
    for call in 'dlopen("aaa.so", RTLD_LAZY)' 'dlmopen(LM_ID_BASE, "aaa.so", RTLD_LAZY)'; do
        loader "$call"
        record --heap -- ./loader
        has err '--of memory'
        heap t.ztk 'leak(201) | contains("aaa")'
        info t.ztk clean
    done
}

test_a_library_that_goes_round_our_malloc_makes_the_trace_incomplete() {
    for call in 'dlopen("aaa.so", RTLD_LAZY | RTLD_DEEPBIND)' 'dlmopen(LM_ID_NEWLM, "aaa.so", RTLD_LAZY)'; do
        loader "$call"
        exits 125 zonetick record -f -o t.ztk --heap -- sh -c './loader; echo status $?'
        has out 'status 0'
        has err 'RTLD_DEEPBIND or dlmopen'
        exits 3 zonetick check t.ztk --budget 'heap:peak<1G'
    done
}

test_a_row_names_the_programs_own_call_into_the_cpp_library() {
    echo '#include <map>
        #include <vector>
        template <class T> __attribute__((noinline)) std::vector<T> own(T v) { return std::vector<T>(777, v); }
        int main() { auto &m = *new std::map<int, std::vector<int>>; m[1] = own(2); }' >own.cpp
    for flags in -O0 '-O2 -g'; do
        # shellcheck disable=SC2086 # several flags
        quietly c++ $flags own.cpp -o own
        record --heap -- ./own
        exits 0 zonetick stats t.ztk --of memory
        grep -qE '3.04 KiB .* \.\.\. <- std::vector<[^ ]* .* <- .* <- main$' out || fail "$(cat out)"
        grep -qE ' \.\.\. <- std::map<.* <- main <- ' out || fail "$(cat out)"
        heap t.ztk 'leak(3108) | startswith("operator new")'
    done
}

test_forks_are_followed_and_exec_frees_all() {
    record --heap -- allocating family
    heap t.ztk '([.live[].bytes] | sort) == [300, 1000] and (.by_stack | under("scene_family") | sum(.allocated_bytes)) == 51011'
    heap t.ztk '.rows[0].peak_bytes == 50011'
    heap t.ztk --by process '(.rows | length) == 3'
    info t.ztk clean
}

test_a_process_that_has_ended_is_no_part_of_a_later_peak() {
    record --heap -- sh -c 'allocating leak 50000000; allocating leak 60000000; :'
    heap t.ztk '.rows[0] | .peak_bytes > 60000000 and .peak_bytes < 61000000 and .live_bytes > 110000000'
}

# What a range's report says, in an order that does not depend on where its replay began.
figures() {
    zonetick stats "$@" --of memory --limit 100000 --json |
        jq -S '{rows, usage, by_stack, peak, short_lived, live} | map_values(map(del(.stack_id)) | sort)'
}

test_a_range_from_a_checkpoint_equals_one_replayed_from_the_start() {
    record --heap -- allocating_zones churn 300000
    info t.ztk clean
    heap t.ztk '.rows[0].unmatched_frees == 0 and (.live | under("leak") | sum(.blocks)) == 90'
    # A reader passes over a checkpoint that is damaged, so this copy has none.
    cp t.ztk without.ztk
    local offset part end_ns range used=0
    LC_ALL=C grep -obUaP '\xF7ZTB\x08' t.ztk | cut -d: -f1 >checkpoints
    while read -r offset; do
        printf '\377\377\377\377' | dd of=without.ztk bs=1 seek=$((offset + 50)) conv=notrunc status=none
    done <checkpoints
    end_ns=$(zonetick sql t.ztk --json 'select max(end_ns) as last from zones' | jq '.rows[0].last')
    for part in 60 95; do
        range=(--from "$((end_ns * part / 100))ns" --to "$((end_ns * (part + 4) / 100))ns")
        exits 0 zonetick stats t.ztk --of memory "${range[@]}"
        if grep -q 'from the checkpoint' out; then used=$((used + 1)); fi
        figures t.ztk "${range[@]}" >with.json
        figures without.ztk "${range[@]}" >without.json
        holds with.json '.rows[0].live_blocks > 1000'
        diff with.json without.json >&2 || fail "they differ at $part%"
    done
    ((used > 0)) || fail 'no checkpoint was used'
    never_prints 'from the checkpoint' zonetick stats without.ztk --of memory "${range[@]}"
}

test_a_part_of_a_recording_says_that_it_lacks_older_blocks() {
    record --heap -- allocating phases
    local peak_ns
    peak_ns=$(zonetick stats t.ztk --of memory --json | jq '.rows[0].peak_at_ns')
    exits 0 zonetick trim t.ztk --from "$((peak_ns + 1))ns" -o late.ztk
    exits 0 zonetick stats late.ztk --of memory
    has out 'may be too low'
    for figure in peak live; do
        exits 1 zonetick check late.ztk --budget "heap:$figure<1G"
        has out 'leaves out the blocks from before'
        exits 0 zonetick check late.ztk --budget "heap:$figure<1G" --accept earlier_history
    done
    exits 0 zonetick check late.ztk --budget 'heap:allocations<1000'
    never_prints 'may be too low' zonetick stats t.ztk --of memory
}

# A quiet thread's history reaches further back than that of the busy one which freed its block.
test_a_snapshot_does_not_take_a_freed_block_for_a_leak() {
    cat >handed.c <<'END'
#include <pthread.h>
#include <stdlib.h>
void *volatile kept;
void *work(void *block) { free(block); for (int i = 0; i < 500000; i++) free(kept = malloc(1 + rand() % 99)); return malloc(7777); }
int main(void) { pthread_t thread; pthread_create(&thread, 0, work, malloc(1000000)); return pthread_join(thread, 0); }
END
    quietly gcc -pthread handed.c -o handed
    record --heap --keep 256K -- ./handed
    heap t.1.ztk '.rows[0].peak_bytes < 100000 and any(.live[]; .bytes == 7777) and all(.live[]; .bytes < 100000)'
}
