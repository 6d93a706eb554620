# shellcheck shell=bash
# One switch everywhere: C++ files that share an instrumented header, and disagree about it, do not link.

on=-DZONETICK_ENABLE
clash=some_cpp_files_have_ZONETICK_ENABLE_and_some_do_not

# compile FILE OBJECT FLAG...
compile() {
    "$compiler" "$lto" "-I$SOURCE/include" "${@:3}" -c "$1" -o "$2"
}

# links STATUS OBJECT...
links() {
    exits "$1" "$compiler" "$lto" -fuse-ld="$linker" "${@:2}" "$BUILD/libzonetick.a" -o linked
    [[ $1 == 0 ]] || has err $clash
}

test_only_files_that_disagree_about_a_header_fail_to_link() {
    mkdir ours theirs
    printf '#include <zonetick.h>\ninline void ours() { ZTK_ZONE("a"); }\n' >ours/util.h
    printf '#include <zonetick.h>\ninline void theirs() { ZTK_ZONE("a"); }\n' >theirs/util.h
    printf '#include "ours/util.h"\nvoid second();\nint main() { ZTK_ZONE("a"); ours(); second(); }\n' >first.cpp
    printf '#include <util.h>\nvoid second() { ZTK_ZONE("b"); }\n' >second.cpp
    PATH=/usr/lib/llvm-19/bin:$PATH
    for compiler in g++ clang++-19; do
        for lto in -O0 -flto -flto=thin; do
            [[ $compiler$lto != g++-flto=thin ]] || continue
            compile first.cpp first_on.o $on
            compile first.cpp first_off.o
            compile second.cpp on.o -Iours $on
            compile second.cpp off.o -Iours
            compile second.cpp allowed.o -Iours -DZONETICK_ALLOW_MIXED
            compile second.cpp unrelated.o -Itheirs
            for linker in bfd gold lld; do
                # lld cannot read gcc's intermediate code.
                [[ $compiler$linker$lto != g++lld-flto ]] || continue
                links 0 first_on.o on.o
                links 0 first_off.o off.o
                links 1 first_on.o off.o
                has err $clash.at_line_2_of_a_header
                links 0 first_on.o allowed.o
                links 0 first_on.o unrelated.o
            done
        done
    done
    compiler=gcc lto=-O2
    sed -i 's/^inline/static inline/' ours/util.h
    compile first.cpp on.o -x c $on
    compile second.cpp off.o -x c -Iours
    links 0 on.o off.o
}

test_every_kind_of_macro_in_a_header_is_checked() {
    echo 'fired()' >p.tracepoints
    exits 0 zonetick gen p.tracepoints
    cat >shared.h <<-'END'
		#include "p_tracepoints.h"
		#include <zonetick.hpp>
		#include <zonetick/gpu.h>
		#include <zonetick/pthread.h>
		#include <zonetick/qt_trace.h>
		ZTK_COUNTER(taken);
		ZTK_METER(step, only);
		struct Mutex {};
		struct Queue { ZTK_LOCKABLE(Mutex, lock); };
		inline void a() { ZTK_FUNCTION(); }
		inline void b() { ZTK_BEGIN(z, "z"); (void)z; }
		inline void c() { ZTK_PLOT("p", 1); }
		inline void d() { ZTK_FRAME(); }
		inline void e() { ZTK_THREAD_NAME("t"); }
		inline void f() { ZTK_COUNT(taken); }
		inline void g() { ZTK_METER_CALL(step); }
		inline void h() { ZTK_ZONE_STACK("z", 4); }
		inline void i() { ZTK_TRACE(fired); }
		inline void j() { Q_TRACE_EXIT(fired) }
		inline void k(ztk_gpu *gpu) { ZTK_GPU_BEGIN(z, gpu, "z"); (void)z; }
		inline int l(pthread_mutex_t *m) { return ZTK_MUTEX_LOCK(m); }
		template <class> void m() { ZTK_FUNCTION(); }
	END
    printf '#include "shared.h"\ntemplate void m<int>();\n' >user.cpp
    lto=-O2
    for compiler in g++ clang++-19; do
        compile user.cpp on.o $on
        compile user.cpp off.o
        nm on.o | grep -o "$clash.*" >on
        nm off.o | grep -o "$clash.*" >off
        diff on off
        same "$(grep -oP 'line_\K\d+' on | sort -n | xargs)" "$(seq 9 22 | xargs)"
    done
}
