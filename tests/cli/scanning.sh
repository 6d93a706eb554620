# shellcheck shell=bash
# `zonetick scan`.

# shellcheck source=tests/tracepoints/lib.sh
source "$SOURCE/tests/tracepoints/lib.sh"

# Scans for the provider p, and expects its file, less comments and empty lines, to be what is on standard input.
scans_to() {
    exits 0 zonetick scan p "$@" -o p.tracepoints
    grep -vE '^ *(#( |$)|$)' p.tracepoints >got
    reads got
    exits 0 zonetick gen p.tracepoints
}

test_functions_of_every_kind_are_named() {
    cat >a.cpp <<'END'
void ZTK_TRACE_INSTRUMENT(p) Canvas::paint(int x, const char *label = f(1, ",)")) const {}
static int Q_TRACE_INSTRUMENT ( p )
    plain(void) { return 0; }
namespace outer { namespace inner {
void ZTK_TRACE_INSTRUMENT(p) inside(int, bool wide = a < b, long /* unused */) {}
class EXPORT Widget final : public Base<int> {
    struct Part { ZTK_TRACE_INSTRUMENT(p) Part(int n) : n{n} {} };
    void ZTK_TRACE_INSTRUMENT(p) show(std::pair<int, int> *at, void (*done)(int, int));
};
void ZTK_TRACE_INSTRUMENT(p) Widget::show(std::pair<int, int> *at, void (*done)(int, int)) {}
} }
template <class T> ZTK_TRACE_INSTRUMENT(p) std::vector<int> outer::List<T, 2>::log(const char *format, ...) {}
ZTK_TRACE_INSTRUMENT(p) Canvas::~Canvas() {}
void ZTK_TRACE_INSTRUMENT(other) foreign(int x) { ZTK_TRACE_PARAM_REPLACE(int, long); }
END
    scans_to a.cpp <<'END'
Canvas_paint_entry(int x, const char *label)
Canvas_paint_exit()
plain_entry()
plain_exit()
inside_entry(int arg1, bool wide, long arg3)
inside_exit()
Widget_Part_Part_entry(int n)
Widget_Part_Part_exit()
Widget_show_entry(std::pair<int, int> *at, void (*done)(int, int))
Widget_show_exit()
outer_List_log_entry(const char *format)
outer_List_log_exit()
Canvas_destructor_entry()
Canvas_destructor_exit()
END
}

test_types_get_the_scopes_that_the_source_leaves_out() {
    cat >a.h <<'END'
#include <string>
#include <vector>
struct Port { int number; };
typedef int Level;
namespace app {
struct Event { enum Type { Key = 7 }; };
typedef unsigned char Level;
namespace net {
class Peer;
using Id = short;
struct Link {
    friend struct ::Port;
    enum State { Up = 1 };
    enum Type { Wired = 2 };
    void set(State, Event::Type, Type);
    void copy(const Link &, Link *);
};
} }
END
    cat >a.cpp <<'END'
#include "p_tracepoints.h"
ZTK_TRACE_PREFIX(p, "#include \"a.h\"")
ZTK_TRACE_METADATA(p, "ENUM { } app::Event::Type;" "ENUM { } Link::State;")
namespace app { namespace net {
void ZTK_TRACE_INSTRUMENT(p) Link::set(State state, Event::Type event, Type Id) { typedef int Port; }
ZTK_TRACE_POINT(p, seen, const Peer &peer, Port port, Level inner, ::Level outer, std::vector<Id> ids, const Id[n] all, int n)
} }
ZTK_TRACE_POINT(p, outside, app::net::Link::State state, Level level)
using namespace std;
using namespace app::net;
void ZTK_TRACE_INSTRUMENT(p) Link::copy(const Link &from, Link *to) {}
void ZTK_TRACE_INSTRUMENT(p) named(const string &name, long id) { ZTK_TRACE_PARAM_REPLACE(long, Id); }
END
    scans_to a.cpp <<'END'
{
#include "a.h"
}
ENUM {
    Key = 7,
} app::Event::Type;
ENUM {
    Up = 1,
} Link::State;
Link_set_entry(Link::State state, app::Event::Type event, app::net::Link::Type Id)
Link_set_exit()
seen(const app::net::Peer &peer, Port port, app::Level inner, ::Level outer, std::vector<app::net::Id> ids, const app::net::Id[n] all, int n)
outside(Link::State state, Level level)
Link_copy_entry(const app::net::Link &from, Link *to)
Link_copy_exit()
named_entry(const std::string &name, app::net::Id id)
named_exit()
END
    g++ -fsyntax-only -DZONETICK_ENABLE -DZTK_TRACE_DEFINE "-I$SOURCE/include" a.cpp
}

test_comments_strings_and_directives_do_not_fool_it() {
    cat >a.cpp <<'END'
// ZTK_TRACE_POINT(p, in_comment) \
   ZTK_TRACE_POINT(p, in_continued_comment)
/* ZTK_TRACE_POINT(p, in_block) */
const char *a = "ZTK_TRACE_POINT(p, in_string) \" /*", b = '"', *c = R"x(")" ZTK_TRACE_POINT(p, in_raw) )x";
int million = 1'000'000; ZTK_TRACE_POINT(p, after_number, int a /* , int b) */, const char[len] text, int len);
#define MARK \
    ZTK_TRACE_POINT(p, in_macro)
#if 0
#if 1
#endif
it's ZTK_TRACE_POINT(p, hidden)
#else
Q_TRACE_POINT(p, shown)
#endif
#ifdef _WIN32
MY_ZTK_TRACE_POINT(p, lookalike) ZTK_TRACE_POINT(px, foreign) ZTK_TRACE_POINT(p, anywhere,
    int a)
#endif
END
    printf '\xEF\xBB\xBF%s' "$(sed 's/$/\r/' a.cpp)" >windows.cpp
    for file in a.cpp windows.cpp; do
        scans_to $file <<'END'
after_number(int a, const char[len] text, int len)
shown()
anywhere(int a)
END
    done
}

test_a_replacement_outside_a_function_is_for_its_whole_file() {
    cat >a.cpp <<'END'
void Q_TRACE_INSTRUMENT(p) A::before(Mode mode, Id id) {}
Q_TRACE_PARAM_REPLACE(Mode, int);
void Q_TRACE_INSTRUMENT(p) A::own(Mode mode) { Q_TRACE_PARAM_REPLACE(Mode, char); }
void plain() { Q_TRACE_PARAM_REPLACE(Id, long); }
void Q_TRACE_INSTRUMENT(p) A::after(const Mode &mode) {}
END
    echo 'void Q_TRACE_INSTRUMENT(p) B::elsewhere(Mode mode) {}' >b.cpp
    exits 0 zonetick scan p a.cpp b.cpp
    same "$(<err)" ''
    grep _entry p.tracepoints >entries
    reads entries <<'END'
A_before_entry(int mode, long id)
A_own_entry(char mode)
A_after_entry(int mode)
B_elsewhere_entry(Mode mode)
END
}

test_a_replacement_swaps_a_whole_type_in_its_function_only() {
    cat >a.cpp <<'END'
void Q_TRACE_INSTRUMENT(p) A::first(Id a, IdList *b, const Id &c, Id *d, Map<Id, int> e, Event  * f)
{
    if (a) { Q_TRACE_PARAM_REPLACE(Id, int); }
    Q_TRACE_PARAM_REPLACE(Map<Id,int>, const char *)
    Q_TRACE_PARAM_REPLACE(Event*, double[4]);
}
void Q_TRACE_INSTRUMENT(p) A::second(Id a) { Q_TRACE_PARAM_REPLACE(Absent, int); }
END
    scans_to a.cpp <<'END'
A_first_entry(int a, IdList *b, int c, Id *d, const char *e, double[4] f)
A_first_exit()
A_second_entry(Id a)
A_second_exit()
END
    exits 0 zonetick scan p a.cpp
    has err 'a.cpp:7:46: warning: no parameter of this function has the type Absent'
}

test_prefixes_are_joined_and_given_values_are_kept() {
    cat >a.c <<'END'
Q_TRACE_PREFIX(p, "QT_BEGIN_NAMESPACE" \
                  "class QEvent; // \"(\x41)\""   \
                  "QT_END_NAMESPACE")
ZTK_TRACE_METADATA(p, "ENUM {" "A," "B = 5, RANGE(C, 7 ... 9)" "} N::E;" "FLAGS { X = 0x1 } F;");
ZTK_TRACE_PREFIX(p, "#include <stdio.h>\n");
END
    cat >b.c <<'END'
ZTK_TRACE_PREFIX(p, "#include <stdio.h>");
ZTK_TRACE_PREFIX(p, "namespace n {" "class C;" "}");
ZTK_TRACE_POINT(p, used, N::E e, F f);
END
    scans_to a.c b.c <<'END'
{
QT_BEGIN_NAMESPACE
class QEvent; // "(A)"
QT_END_NAMESPACE
#include <stdio.h>
namespace n {
class C;
}
}
ENUM {
    A,
    B = 5,
    RANGE(C, 7 ... 9),
} N::E;
FLAGS {
    X = 0x1,
} F;
used(N::E e, F f)
END
}

# The compiler is the judge of each value.
test_auto_takes_true_values_from_the_headers() {
    mkdir include
    cat >include/base.h <<'END'
#ifndef BASE_H
#define BASE_H
#define BASE 100
#define BIT(n) (1u << (n))
#define COLOURS(X) X(Red) X(Green) \
    X(Blue)
namespace other { enum Type { Wrong }; constexpr int Far = 7000; }
#endif
END
    cat >event.h <<'END'
#pragma once
#include <base.h>
#include <stdint.h>
#define DEPRECATED(why)
class Event {
public:
    static const int Step = 3;
    enum Type : int {
        None, Timer /* = 9, */, Back = -4, AfterBack,
        Hex = 0x10, Octal = 021, Binary = 0b10010, Letter = 'A', Sum = BASE + 2 * Step, Alias = Timer,
        Old DEPRECATED("a, b") = other::Far, AfterOld [[maybe_unused]],
#if defined(EXTRA) && EXTRA > 1
        Extra,
#endif
#ifdef NEVER
        Never,
#endif
        Last, Choice = Hex > 3 ? (int)0xFFFFFF00 : 1 / 0, Cut = static_cast<uint8_t>(~0) % 200, Half = -21 / 2 >> 1,
        User = 10000, Inside, MaxUser = 65535,
    };
};
#define MEMBER(name) colour_##name,
typedef enum { COLOURS(MEMBER) } colour;
#undef MEMBER
enum class Option : uint64_t { Plain = 0, Read = BIT(0), Write = Read << 1, Both = Read | Write, Top = 1ULL << 63 };
using Options = Option;
END
    cat >a.cpp <<'END'
#include "event.h"
ZTK_TRACE_METADATA(p, "ENUM { AUTO, RANGE User ... MaxUser } Event::Type;");
ZTK_TRACE_METADATA(p, "ENUM { } colour; FLAGS { AUTO } Options;");
ZTK_TRACE_POINT(p, seen, Event::Type type, colour c, Options options);
END
    exits 0 zonetick scan p a.cpp -I include -DEXTRA=2 --depfile p.d
    exits 0 zonetick gen p.tracepoints
    same "$(<err)" ''
    has p.tracepoints 'RANGE(User, 10000 ... 65535),'
    has p.tracepoints '# Alias = 1 is also Timer'
    has p.tracepoints '# Both = 0x3 is several flags'
    has p.d include/base.h
    tac p.tracepoints | awk '/^}/ { scope = $2; sub(";", "", scope) }
        sub(/^    (# )?/, "") && $2 == "=" { sub(",", "", $3); printf "static_assert((long long)%s::%s == (long long)%s);\n", scope, $1, $3 }' >check.cpp
    same "$(wc -l <check.cpp)" 28
    g++ -std=c++17 -fsyntax-only -w -Iinclude -DEXTRA=2 -include event.h check.cpp
}

test_what_cannot_be_found_or_evaluated_is_an_error() {
    cat >a.c <<'END'
#include "missing.h"
enum sized { Small = sizeof(long) };
enum ported { First,
#ifdef __linux__
    Linux,
#endif
    After };
enum listed { LIST(X) };
enum fine { A, B };
namespace x { enum twin { X }; } namespace y { enum twin { Y }; }
ZTK_TRACE_METADATA(p, "ENUM {} absent;");
ZTK_TRACE_METADATA(p, "ENUM {} sized;");
ZTK_TRACE_METADATA(p, "ENUM {} ported;");
ZTK_TRACE_METADATA(p, "ENUM {} listed;");
ZTK_TRACE_METADATA(p, "ENUM { AUTO, RANGE A ... Z } fine;");
ZTK_TRACE_METADATA(p, "ENUM {} twin;");
ZTK_TRACE_POINT(p, twice, int a); ZTK_TRACE_POINT(p, twice, long a);
ZTK_TRACE_POINT(p, short_of_length, int[n] a);
bool ZTK_TRACE_INSTRUMENT(p) operator==(A a, A b) {}
ZTK_TRACE_PARAM_REPLACE(a);
ZTK_TRACE_PREFIX(p, text);
END
    exits 3 zonetick scan p a.c
    [[ ! -e p.tracepoints ]] || fail 'it left output'
    reads err <<'END'
a.c:11:1: error: cannot find the enumeration absent in the sources or their headers; -I may be missing for missing.h
a.c:12:1: error: cannot evaluate Small of sized, at a.c:2
a.c:13:1: error: cannot evaluate After of ported, at a.c:7: it depends on an #if, which -D or -U can settle
a.c:14:1: error: cannot evaluate LIST of listed, at a.c:8
a.c:15:1: error: fine has no enumerator Z
a.c:16:1: error: twin may be the enumeration at a.c:10 or that at a.c:10; qualify it, or give -D or -U
a.c:17:35: error: twice is declared otherwise at a.c:17
a.c:18:1: error: the length n is not an argument of short_of_length
a.c:19:6: error: ZTK_TRACE_INSTRUMENT must come before a function's name; give an operator a tracepoint by ZTK_TRACE_POINT
a.c:20:1: error: expected ZTK_TRACE_PARAM_REPLACE(type, other type)
a.c:21:1: error: expected ZTK_TRACE_PREFIX(provider, "text")
END
    sed -n '3,7p;13p' a.c >b.c
    exits 0 zonetick scan p b.c -U __linux__
    has p.tracepoints 'After = 1,'
    exits 0 zonetick scan p b.c -D__linux__
    has p.tracepoints 'After = 2,'
}

test_a_typed_provider_is_never_replaced() {
    echo 'ZTK_TRACE_POINT(p, one);' >a.c
    echo 'typed()' >p.tracepoints
    exits 3 zonetick scan p a.c -o p.tracepoints
    has err 'scanned or typed, never both'
    same "$(<p.tracepoints)" 'typed()'
    exits 2 zonetick scan a.c a.c
    exits 3 zonetick scan q absent.c
    exits 0 zonetick scan q a.c
    has err 'no mark in the sources names the provider q'
}
