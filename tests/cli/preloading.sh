# shellcheck shell=bash
# Programs that the preloaded library cannot serve.

# shellcheck source=tests/heap/lib.sh
source "$SOURCE/tests/heap/lib.sh"

test_a_static_program() {
    hello static cc -static
    is_told static 'linked statically'
    printf '#! %s a\n' "$PWD/static" >script
    chmod +x script
    exits 125 zonetick record -f -o t.ztk --waits -- ./script
    has err "--waits cannot record $PWD/static: it is linked statically"
}

test_every_way_of_starting_one() {
    hello static cc -static
    for how in posix_spawnp execlp execle execv fexecve; do
        exits 125 zonetick record -f -o t.ztk --heap -- allocating start $how ./static one two
        has out 'one two ['
        has err 'linked statically'
        record --heap -- allocating start $how "$BUILD/tests/allocating" leak 4321
        info t.ztk clean
        stats t.ztk --of memory 'any(.live[]; .bytes == 4321)'
    done
}

test_a_sanitized_program() {
    hello sanitized cc -fsanitize=address
    ASAN_OPTIONS=detect_leaks=0 is_told sanitized sanitizer
    has out 'a b []'
}

test_a_setuid_program() {
    ((EUID == 0)) || skip root 'only root can give a file away'
    hello setuid cc
    chown 65534 setuid
    chmod u+s setuid
    is_told setuid 'it is setuid'
}

test_a_child_that_loses_the_variables() {
    exits 125 zonetick record -o t.ztk --heap -- sh -c 'env -i /bin/true; :'
    has err 'started without the variables'
    info t.ztk '.complete | not'
}

test_an_allocator_in_the_executable() {
    echo 'static char room[1 << 20], *next = room;
        void *NAME(unsigned long size) { return (next += (size + 15) & -16) - ((size + 15) & -16); }
        void FREE(void *block) {}
        int main(void) { return !NAME(1); }' >own.c
    quietly cc -DNAME=malloc -DFREE=free -fno-builtin own.c -o own
    quietly cc -DNAME=je_malloc own.c -o renamed
    for program in own renamed; do
        exits 125 zonetick record -f -o t.ztk --heap -- ./$program
        has err 'an allocator of its own'
    done
}

test_a_stub_or_a_wrapper_of_malloc_is_no_allocator() {
    echo '#include <stdlib.h>
        int main(void) { void *(*volatile allocate)(size_t) = malloc; return !allocate(4321); }' >stub.c
    quietly cc -fno-pie -no-pie stub.c -o stub
    echo '#include <dlfcn.h>
        void *malloc(unsigned long size) { return ((void *(*)(unsigned long))dlsym(RTLD_NEXT, "malloc"))(size); }
        int main(void) { return !malloc(4321); }' >wrapper.c
    quietly cc -D_GNU_SOURCE -fno-builtin wrapper.c -o wrapper
    for program in stub wrapper; do
        record --heap -- ./$program
        info t.ztk clean
        stats t.ztk --of memory '.rows[0].live_bytes == 4321'
    done
}

test_the_loader_may_be_the_program() {
    record --heap -- "$(ldd "$BUILD/tests/allocating" | grep -o '/[^ ]*/ld-[^ ]*')" "$BUILD/tests/allocating" leak 4321
    stats t.ztk --of memory '.rows[0].live_bytes == 4321'
}

test_a_library_that_is_missing_or_has_a_space_in_its_path() {
    mkdir 'my tools'
    cp "$BUILD/zonetick" 'my tools'
    exits 125 'my tools/zonetick' record -o t.ztk --heap -- true
    has err 'libzonetick-preload-heap.so is missing'
    cp "$BUILD/libzonetick-preload-heap.so" 'my tools'
    exits 125 'my tools/zonetick' record -o t.ztk --heap -- true
    has err 'a path with a space'
}

test_only_heap_stands_in_front_of_the_allocator() {
    echo '#include <dlfcn.h>
        #include <stdio.h>
        #include <unistd.h>
        int main(void) { Dl_info in; dladdr(dlsym(RTLD_DEFAULT, "malloc"), &in); usleep(1000);
                         printf("%s %d", in.dli_fname, !!dlsym(RTLD_DEFAULT, "mallocx")); }' >asks.c
    quietly cc -D_GNU_SOURCE asks.c -o asks
    record --waits --functions -- ./asks
    same "$(cat out)" "$(./asks)"
    record --heap -- ./asks
    has out libzonetick-preload-heap.so
}

test_a_recording_inside_another_preloads_one_library() {
    LD_PRELOAD=libm.so.6 record --waits -- zonetick record -o inner.ztk --heap --waits -- sh -c 'printenv LD_PRELOAD; sleep 0.01'
    same "$(cat out)" "$(realpath "$BUILD")/libzonetick-preload-heap.so:libm.so.6"
    stats inner.ztk --of waits '[.rows[] | select(.name | test("sleep")).count] == [1]'
}

test_a_program_that_allocates_nothing() {
    exits 125 zonetick record -o t.ztk --heap -- true
    has err 'made no allocation'
    exits 127 zonetick record -o t.ztk --heap -- no-such-program
}
