# shellcheck shell=bash
# One switch everywhere: C++ files that disagree about it do not link.

# links STATUS COMPILER LINKER LTO FIRST-FILE'S-FLAGS SECOND-FILE'S-FLAGS
links() {
    # shellcheck disable=SC2086 # lists of words
    {
        $2 $4 $5 "-I$SOURCE/include" -c first.cpp
        $2 $4 $6 "-I$SOURCE/include" -c second.cpp
        exits "$1" $2 $4 -fuse-ld="$3" first.o second.o "$BUILD/libzonetick.a" -o linked
    }
}

test_files_that_disagree_about_the_switch_fail_to_link() {
    printf '#include <zonetick.h>\nvoid second();\nint main() { ZTK_ZONE("a"); second(); }\n' >first.cpp
    printf '#include <zonetick.h>\nvoid second() { ZTK_ZONE("b"); }\n' >second.cpp
    PATH=/usr/lib/llvm-19/bin:$PATH
    local on=-DZONETICK_ENABLE
    for compiler in g++ clang++-19; do
        for linker in bfd gold lld; do
            for lto in -O0 -flto -flto=thin; do
                # lld cannot read gcc's intermediate code, and gcc has no thin kind.
                [[ $compiler != g++ || ! ($lto == -flto=thin || $linker$lto == lld-flto) ]] || continue
                links 0 $compiler $linker $lto $on $on
                links 0 $compiler $linker $lto '' ''
                links 1 $compiler $linker $lto $on ''
                has err some_cpp_files_have_ZONETICK_ENABLE_and_some_do_not
                links 0 $compiler $linker $lto $on -DZONETICK_ALLOW_MIXED
            done
        done
    done
    links 0 gcc bfd -O0 "-x c $on" '-x c'
}
