# shellcheck shell=bash disable=SC2016 # jq has variables too
# The macros compile, and record, wherever they compile with the switch off.

strict=(-Wall -Wextra -Wshadow -Wpedantic -Wconversion -Werror "-I$SOURCE/include" -I.)

# in_each_compiler FILE EXPRESSION FLAG... builds it off and on, and expects that of the zones that it records.
in_each_compiler() {
    local compiler level libraries=()
    [[ $1 != *.cpp ]] || libraries=(-lstdc++)
    for compiler in gcc "$CLANG"; do
        "$compiler" "${strict[@]}" "${@:3}" -fsyntax-only "$1"
        for level in -O0 -O2; do
            "$compiler" $level -DZONETICK_ENABLE "${strict[@]}" "${@:3}" "$1" "$BUILD/libzonetick.a" "${libraries[@]}" -o program
            record -- ./program
            info t.ztk clean
            stats t.ztk "$2"
        done
    done
}

# Writes kinds.h, whose EVERY_KIND uses each of the ways in which a macro can expand.
write_every_kind() {
    printf 'step_entry(int n)\nstep_exit()\nfired(int n)\n' >p.tracepoints
    exits 0 zonetick gen p.tracepoints
    cat >kinds.h <<-'END'
		#include "p_tracepoints.h"
		#include <zonetick/pthread.h>
		ZTK_COUNTER(taken);
		ZTK_METER(call, only);
		#define EVERY_KIND(n) \
		    pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER; \
		    ZTK_ZONE("scoped"); \
		    ZTK_ZONE_STACK("stacked", 2); \
		    ZTK_METER_CALL(call); \
		    ZTK_TRACE_SCOPE(step, n); \
		    ZTK_TRACE_EXIT(fired, n); \
		    ZTK_BEGIN(handle, "begun"); \
		    ZTK_VALUE("half", n / 2.0); \
		    ZTK_MESSAGE_LITERAL("words"); \
		    ZTK_COUNT(taken); \
		    ZTK_MUTEX_LOCK(&mutex); \
		    ZTK_MUTEX_UNLOCK(&mutex); \
		    ZTK_END(handle)
	END
}
every_kind_ran_twice='[("scoped", "stacked", "call", "step", "begun") as $name | [.rows[] | select(.name == $name).count] | add]
    == [2, 2, 2, 2, 2]'

test_in_an_inline_function_of_c() {
    write_every_kind
    cat >main.c <<-'END'
		#define ZTK_TRACE_DEFINE
		#include "kinds.h"
		inline void work(int n) { EVERY_KIND(n); }
		extern void work(int n);
		inline void never_defined_here(int n) { EVERY_KIND(n); }
		int main(void) { work(1); work(2); return 0; }
	END
    in_each_compiler main.c "$every_kind_ran_twice" -std=c11 -finstrument-functions
}

test_in_a_template_a_generic_lambda_and_a_coroutine() {
    write_every_kind
    cat >main.cpp <<-'END'
		#define ZTK_TRACE_DEFINE
		#include "kinds.h"
		#include <coroutine>
		struct task {
		    struct promise_type {
		        task get_return_object() { return {}; }
		        std::suspend_never initial_suspend() { return {}; }
		        std::suspend_never final_suspend() noexcept { return {}; }
		        void return_void() {}
		        void unhandled_exception() {}
		    };
		};
		struct one : std::suspend_never { int await_resume() { return 1; } };
		static task resumable() { ZTK_FUNCTION(); ZTK_PLOT("awaited", co_await one{}); }
		template <class Number> void work(Number n) { EVERY_KIND(n); }
		int main() { work(1); [](auto n) { EVERY_KIND(n); }(2); resumable(); }
	END
    in_each_compiler main.cpp "($every_kind_ran_twice) and counts.resumable == 1" -std=c++20
}

# clang only compiles it, since its runtime for OpenMP is a package of its own.
test_in_an_openmp_region_that_shares_nothing() {
    write_every_kind
    cat >main.c <<-'END'
		#define ZTK_TRACE_DEFINE
		#include "kinds.h"
		int main(void)
		{
		#pragma omp parallel for default(none) num_threads(2)
		    for (int i = 0; i < 2; i++) { EVERY_KIND(i); }
		}
	END
    for language in c c++; do
        "$CLANG" -x $language -fopenmp -DZONETICK_ENABLE "${strict[@]}" -c main.c
        g++ -x $language -fopenmp -DZONETICK_ENABLE "${strict[@]}" -c main.c
        g++ -fopenmp main.o "$BUILD/libzonetick.a" -o program
        record -- ./program
        stats t.ztk "$every_kind_ran_twice"
    done
}

test_in_a_fold_and_in_other_expressions() {
    cat >main.cpp <<-'END'
		#include <zonetick.h>
		template <class... Numbers> void note(Numbers... numbers)
		{
		    ZTK_FUNCTION();
		    (ZTK_PLOT("each", numbers), ...);
		    (ZTK_MESSAGEF_STACK(2, "%d", static_cast<int>(numbers)), ...);
		    sizeof...(numbers) > 1 ? ZTK_FRAME() : ZTK_FRAME_NAMED("short");
		    for (int i = 0; i < 1; i++, ZTK_VALUE("rounds", i)) {}
		    return ZTK_MESSAGE_LITERAL("done");
		}
		int main() { note(1, 2.5, 3U); }
	END
    in_each_compiler main.cpp 'counts == {note: 1}' -std=c++17
    stats t.ztk --of plots 'row("each") | .count == 3 and .min == 1 and .max == 3'
    messages t.ztk '[.rows[].text] == ["1", "2", "3", "done"]'
}

test_in_a_constexpr_function() {
    cat >main.cpp <<-'END'
		#include <zonetick.h>
		constexpr int square(int n) { ZTK_FUNCTION(); ZTK_BEGIN(z, "inner"); ZTK_VALUE("n", n); ZTK_END(z); return n * n; }
		static_assert(square(3) == 9);
		int main(int count, char **) { return square(count) - 1; }
	END
    in_each_compiler main.cpp 'counts == {square: 1, inner: 1}' -std=c++20
}

test_a_name_may_be_any_constant() {
    cat >main.cpp <<-'END'
		#include <zonetick.h>
		struct Audio { static constexpr const char *name = "audio"; };
		struct Video { static constexpr const char *name = "video"; };
		template <class System> void tick() { ZTK_ZONE(System::name); ZTK_PLOT(System::name, 1); }
		static void pretty(int) { ZTK_ZONE(__PRETTY_FUNCTION__); }
		int main() { ZTK_ZONE(__func__); tick<Audio>(); tick<Video>(); tick<Video>(); pretty(0); }
	END
    in_each_compiler main.cpp 'counts == {main: 1, audio: 1, video: 2, "void pretty(int)": 1}' -std=c++11
    cat >main.c <<-'END'
		#include <zonetick.h>
		static const char audio[] = "audio";
		int main(void) { ZTK_ZONE(__func__); ZTK_ZONE(audio); ZTK_PLOT(audio, 1); return 0; }
	END
    in_each_compiler main.c 'counts == {main: 1, audio: 1}' -std=c99
}

test_a_name_that_can_change_is_refused_on_and_off() {
    for name in 'char name[8]' 'const char *name'; do
        printf '#include <zonetick.h>\n%s = "a";\nvoid f(void) { ZTK_ZONE(name); }\n' "$name" >f.c
        for compiler in gcc "$CLANG"; do
            for flags in -x{c,c++}\ -{U,D}ZONETICK_ENABLE; do
                # shellcheck disable=SC2086 # a list of words
                exits 1 "$compiler" $flags "-I$SOURCE/include" -fsyntax-only f.c
                has err a_name_must_be_a_constant
            done
        done
    done
}

test_in_what_a_module_exports() {
    cat >shapes.cpp <<-'END'
		module;
		#include <zonetick.h>
		export module shapes;
		export inline int area(int side) { ZTK_ZONE("area"); ZTK_VALUE("side", side); return side * side; }
		export template <class Number> Number twice(Number n) { ZTK_BEGIN(z, "twice"); ZTK_END(z); return n + n; }
	END
    printf 'import shapes;\nint main() { return AREA - twice(2); }\n' >main.cpp
    local flags=(-std=c++20 -DZONETICK_ENABLE "${strict[@]}")
    "$CLANG" "${flags[@]}" -x c++-module shapes.cpp --precompile -o shapes.pcm
    "$CLANG" "${flags[@]}" '-DAREA=area(2)' -fmodule-file=shapes=shapes.pcm shapes.pcm main.cpp "$BUILD/libzonetick.a" -lstdc++
    record -- ./a.out
    stats t.ztk 'counts == {area: 1, twice: 1}'
    # gcc 12 links no static variable of an exported inline function, whoever declares it.
    g++ "${flags[@]}" -DAREA=4 -fmodules-ts shapes.cpp main.cpp "$BUILD/libzonetick.a"
    record -- ./a.out
    stats t.ztk 'counts == {twice: 1}'
}

# With modules on, the linker merges sites, and the files number the same macros differently.
test_merged_sites_stay_apart_and_let_a_library_unload() {
    printf '#include <zonetick.h>\ninline void both() { ZTK_ZONE("a"); ZTK_ZONE("b"); }\n' >both.h
    printf '#include "both.h"\nvoid second();\nint main() { both(); second(); }\n' >first.cpp
    printf 'enum { shifted = __COUNTER__ };\n#include "both.h"\nvoid second() { both(); }\n' >second.cpp
    local flags=(-O2 -std=c++20 -fmodules-ts -DZONETICK_ENABLE "${strict[@]}")
    g++ "${flags[@]}" first.cpp second.cpp "$BUILD/libzonetick.a" -o program
    record -- ./program
    stats t.ztk --by parent 'parents == {"null/a": 2, "a/b": 2}'
    g++ "${flags[@]}" -shared -fPIC second.cpp -o second.so
    never_prints UNIQUE readelf --dyn-syms second.so
}

test_in_c89() {
    cat >main.c <<-'END'
		#include <zonetick.h>
		ZTK_COUNTER(taken);
		int main(void)
		{
		    ZTK_FUNCTION();
		    ZTK_BEGIN(inner, "inner");
		    ZTK_TEXTF("%d", 1);
		    ZTK_VALUE("n", 1);
		    ZTK_FRAME();
		    ZTK_COUNT(taken);
		    ZTK_END(inner);
		    return ZTK_ENABLED - ztk_is_recording();
		}
	END
    in_each_compiler main.c 'counts == {main: 1, inner: 1}' -std=c89
}
