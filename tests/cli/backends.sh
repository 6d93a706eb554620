# shellcheck shell=bash
# Tracepoints with the real tools: LTTng, gdb, Wine, Qt and CMake.

# shellcheck source=tests/tracepoints/lib.sh
source "$SOURCE/tests/tracepoints/lib.sh"

on=(-DZONETICK_ENABLE "${strict[@]}")

test_no_header_draws_a_warning() {
    local cpp=(-Wold-style-cast -Wzero-as-null-pointer-constant -DZTK_TRACE_DEFINE -x c++ -fsyntax-only)
    for backend in native ctf usdt lttng; do
        generate $backend shop types typed-loosely library
        "$CLANG" -std=c99 "${on[@]}" -Wextra-semi-stmt -Wmissing-prototypes -Wmissing-variable-declarations -fsyntax-only "$points/fire.c"
        printf '#include "%s_tracepoints.h"\n' shop types library >all.cpp
        "$CLANG" -std=c++20 "${on[@]}" "${cpp[@]}" all.cpp
        g++ -std=c++17 "${on[@]}" "${cpp[@]}" all.cpp
    done
    generate etw shop types library
    x86_64-w64-mingw32-g++ -std=c++17 "${on[@]}" "${cpp[@]}" all.cpp
}

test_lttng_carries_every_type() {
    generate lttng shop types typed-loosely
    gcc -std=c99 -O2 "${on[@]}" "$points/fire.c" -o fire -llttng-ust -ldl
    "$points/with_lttng" all '*' ./fire shop types
    events all | grep -v '^lttng_' >got
    shop_events | sed '/^types:arrays/c\
types:arrays: { longs = [ -1, 2 ], floats = "[0.1, -2]", bools = [ 1, 0 ], levels = "[Low, High]", words = "[one, (null)]", n = 2 }
/^types:undeclared/c\
types:undeclared: { p = 443, p_text = "443", r = 0, r_text = "0.5", h = 32, h_text = "0x20", where = 0, where_text = "left", hidden = 0, hidden_text = "(omitted: struct secret)", ports = "[80, 65535]" }' |
        reads got
    same "$("$points/with_lttng" some 'types:step_*' ./fire evaluation)" 'has=1 enabled=0 evaluated=1 unconditional=1'
    same "$(events some | xargs)" 'types:step_entry: { depth = 2 } types:step_exit: { }'
}

# Prints what gdb sees at each probe. Takes the program with its arguments, and then PROBE FORMAT ARGUMENTS for each.
probed() {
    local program=$1
    shift
    while (($# > 0)); do
        printf 'break -probe-stap %s\ncommands\nsilent\nprintf "> %s\\n"%s\ncontinue\nend\n' "$1" "$2" "${3//@/, \$_probe_arg}"
        shift 3
    done >script.gdb
    # shellcheck disable=SC2086 # a list of words
    LC_ALL=C.UTF-8 gdb -q -nx -batch -iex 'set debuginfod enabled off' -x script.gdb -ex run --args $program 2>&1 | sed -n 's/^> //p; /^has=/p'
}

test_gdb_reads_usdt_probes_and_enables_them() {
    generate usdt shop types typed-loosely
    gcc -O2 "${on[@]}" "$points/fire.c" -o fire
    # shellcheck disable=SC2016 # for gdb
    probed './fire shop types' shop:shop_opened opened '' shop:order_placed '%u %s %#lx %d' @0@1@2@3 \
        shop:order_changed '%#lx %ld %lu' @0@1@2 shop:label_printed '%.7s %d' @0@1 shop:wide '%d %d %#x' @0@10@11 \
        types:fixed '%ld %ld %ld %ld %ld %ld %ld %lu' @0@1@2@3@4@5@6@7 types:undeclared '%d %s %s' @0@3@4 \
        types:arrays '%ld %s' ', ((long *)$_probe_arg0)[1], *(char **)$_probe_arg4' >got
    reads got <<'END'
opened
7 Zoë 0x4033800000000000 1
4294967295 (null) 0xbfd0000000000000 0
0x1230 -1 3
0 150 2147483648
0 16 0
fragile 7
1 11 0x3f000000
-128 255 -32768 65535 -2147483648 4294967295 -9223372036854775808 18446744073709551615
2 one
443 left (omitted: struct secret)
END
    same "$(./fire evaluation)" 'has=1 enabled=0 evaluated=0 unconditional=1'
    same "$(probed './fire evaluation' types:step_entry %d @0 | xargs)" '2 has=1 enabled=0 evaluated=1 unconditional=1'
}

test_the_types_of_cpp_reach_gdb_and_lttng() {
    build() {
        generate "$1" library
        gcc "${on[@]}" -c "$points/library_part.c"
        g++ -std=c++17 "${on[@]}" "$points/library.cpp" library_part.o "${@:2}" -o library
    }
    build usdt
    same "$(probed ./library library:lent '%s/%s/%d/%s' @0@1@2@3 library:described '%s %lu' @0@1 | xargs)" \
        'Emma/Ada/200/ <Emma> 18446744073709551615'
    build lttng -llttng-ust -ldl
    "$points/with_lttng" lttng 'library:*' ./library
    events lttng >got
    has got "$(library_events | head -n 1)"
    has got 'book_text = "<Emma>", serial = -1, serial_text = "18446744073709551615"'
    has got '{ titles = "[Emma, ]", books = "[<Emma>, <Kim>]", shelves = "[Science, Fiction]", count = 2 }'
}

test_usdt_goes_past_twelve_arguments() {
    echo "many($(printf 'int %s, ' {a..m}) const char *n)" >many.tracepoints
    exits 0 zonetick gen many.tracepoints --backend usdt
    printf '#include "many_tracepoints.h"\nint main(void) { ZTK_TRACE(many, %s "last"); }\n' "$(printf '%s, ' {1..13})" >many.c
    "$CLANG" -O2 -DZTK_TRACE_DEFINE "${on[@]}" many.c -o many
    # shellcheck disable=SC2016 # for gdb
    same "$(probed ./many many:many '%d %ld %s' '@10, *(long *)$_probe_arg11, ((char **)$_probe_arg11)[2]')" '11 12 last'
}

test_etw_writes_tracelogging_under_wine() {
    generate etw shop types typed-loosely library
    x86_64-w64-mingw32-gcc "${on[@]}" -c "$points/library_part.c"
    x86_64-w64-mingw32-g++ -std=c++17 -static "${on[@]}" -include "$points/etw_listener.h" "$points/library.cpp" library_part.o -o library.exe
    x86_64-w64-mingw32-gcc -O2 "${on[@]}" -include "$points/etw_listener.h" "$points/fire.c" -o heard.exe
    x86_64-w64-mingw32-gcc "${on[@]}" "$points/fire.c" -o plain.exe
    # shellcheck source=tests/msvc/toolchain.sh
    source "$SOURCE/tests/msvc/toolchain.sh"
    use_wine_in_test "$PWD/wine"
    same "$(wine plain.exe evaluation | tr -d '\r')" 'has=1 enabled=0 evaluated=0 unconditional=1'
    same "$(LISTEN_AT_LEVEL=4 wine heard.exe shop)" ''
    LISTEN_AT_LEVEL=5 wine heard.exe shop types | tr -d '\r' >got
    reads got <<'END'
shop:shop_opened 0
shop:order_placed 0 id=7 customer="Zoë" price=19.5 first=true
shop:order_placed 0 id=4294967295 customer="(null)" price=-0.25 first=false
shop:order_changed 0 event=0x1230 state="Refunded" options="Gift|Express"
shop:order_changed 0 event=0x0 state="Custom(150)" options="Insured"
shop:order_changed 0 event=0x0 state="Shipped" options="Plain"
shop:order_packed 0 size_mm=fixed[10,-20,30] items=[7,8] count=2
shop:order_packed 0 size_mm=fixed[10,-20,30] items=[] count=0
shop:label_printed 0 text="fragile" len=7
shop:checkout_entry 1 cart=-5 lane=200
shop:wide 0 a=1 b=2 c=3 d=4 e=5 f=6 g=7 h=8 i=9 j=10 k=11 l=0.5
shop:checkout_exit 2
typed_loosely:spaced 0 a=-1 b=1
typed_loosely:c_array 0 samples=fixed[1,2,3,4]
typed_loosely:nothing 0
typed_loosely:wrapped 0 colour="Blue" heading="South"
types:small 0 c=65 sc=-128 uc=255 s=-32768 us=65535 i=-2147483648 u=4294967295 b=true w=122
types:large 0 l=-2000000000 ul=4000000000 ll=-9223372036854775808 ull=18446744073709551615 z=5 d=-6
types:fixed 0 a=-128 b=255 c=-32768 d=65535 e=-2147483648 f=4294967295 g=-9223372036854775808 h=18446744073709551615
types:packed 0 a=255 b=-2 c=-3 d=1.5 e=2.5 f=0
types:packed 0 a=255 b=-2 c=-3 d=1.5 e=2.5 f=1
types:reals 0 f=0.5 d=1e+300 ld=0.125
types:pointers 0 p=0x10 argv=0x0 none="(null)" callback=0x0
types:named 0 least="Least" most="Most" top="Top" bits="First|Last" nameless="-7"
types:arrays 0 longs=fixed[-1,2] floats=[0.1,-2] bools=fixed[true,false] levels=fixed["Low","High"] words=["one","(null)"] n=2
types:undeclared 0 p=443 r=0.5 h=0x20 where="left" hidden="(omitted: struct secret)" ports=fixed[80,65535]
types:keywords 0 event=1 string=2 class=3 errno=4
END
    LISTEN_AT_LEVEL=0 wine library.exe >got
    has got 'library:lent 0 title="Emma" reader="Ada" shelf="Science" nobody=""'
    has got 'library:listed 0 titles=["Emma",""] books=["<Emma>","<Kim>"] shelves=["Science","Fiction"] count=2'
    LISTEN_AT_LEVEL=0 wine heard.exe long >got
    has got 'é[cut]" second="short" numbers[cut]=[0,1,2,'
    has got '] count=100000 last=42'
}

test_real_qt_types_are_carried() {
    local qt
    read -ra qt < <(pkg-config --cflags --libs Qt6Core | sed 's/-I/-isystem /g')
    build() {
        generate "$1" canvas gallery
        g++ -std=c++17 -fPIC "${on[@]}" "$points/canvas.cpp" "${qt[@]}" "${@:2}" -o canvas
    }
    build native "$BUILD/libzonetick.a"
    record -- ./canvas
    native_events t.ztk >got
    canvas_events | reads got
    stats t.ztk --by changed 'counts("\(.name) \(.value)") == {"Canvas_resize true": 1}'
    build ctf "$BUILD/libzonetick-ctf.a"
    ZONETICK_CTF_DIR=ctf ./canvas
    events ctf >got
    canvas_events | reads got
    build lttng -llttng-ust -ldl
    "$points/with_lttng" lttng 'canvas:*' ./canvas
    events lttng | sed 's/ mode_text = "1", undeclared_type = 0, undeclared_type_text/ undeclared_type/' >got
    canvas_events | grep ^canvas | reads got
}

test_the_types_that_qt_includes_unasked_need_no_prefix() {
    local qt
    read -ra qt < <(pkg-config --cflags Qt6Core | sed 's/-I/-isystem /g')
    echo 'moved(const QPoint &to, Qt::Alignment alignment)' >bare.tracepoints
    exits 0 zonetick gen bare.tracepoints
    g++ -std=c++17 -fPIC "${on[@]}" "${qt[@]}" -DZTK_TRACE_DEFINE -fsyntax-only -x c++ bare_tracepoints.h
}

test_scan_finds_the_values_of_real_qt_enumerations() {
    local qt
    read -ra qt < <(pkg-config --cflags-only-I Qt6Core)
    cat >a.cpp <<'END'
#include <QtCore/qcoreevent.h>
Q_TRACE_PREFIX(p, "QT_BEGIN_NAMESPACE" "class QEvent;" "QT_END_NAMESPACE")
Q_TRACE_METADATA(p, "ENUM { AUTO, RANGE User ... MaxUser } QEvent::Type;");
Q_TRACE_METADATA(p, "ENUM { } Qt::Key;" "FLAGS { } Qt::Alignment;" "FLAGS { } Qt::WindowType;");
Q_TRACE_POINT(p, posted, QObject *receiver, QEvent::Type type, Qt::Key key, Qt::Alignment alignment, Qt::WindowType window)
END
    exits 0 zonetick scan p a.cpp "${qt[@]}"
    exits 0 zonetick gen p.tracepoints
    has p.tracepoints 'RANGE(User, 1000 ... 65535),'
    tac p.tracepoints | awk '/^}/ { scope = $2; sub("::.*", "", scope) }
        sub(/^    (# )?/, "") && $2 == "=" { sub(",", "", $3); printf "static_assert((unsigned)%s::%s == %s);\n", scope, $1, $3 }' >check.cpp
    (($(wc -l <check.cpp) > 600)) || fail 'too few values were found'
    g++ -std=c++17 -fPIC -fsyntax-only -w "${qt[@]}" -DZONETICK_ENABLE -DZTK_TRACE_DEFINE "-I$SOURCE/include" \
        -include p_tracepoints.h -include QtCore/qcoreevent.h check.cpp
}

# build_till OPTION...: the manual's project, with zonetick from where `line` says.
build_till() {
    manual_files
    printf 'cmake_minimum_required(VERSION 3.20)\nproject(till C CXX)\n%s\n%s\n' "$line" "$(<CMakeLists.txt)" >CMakeLists.txt
    echo 'int main() {}' >>paint.cpp
    exits 0 cmake -S . -B build -G Ninja "$@"
    exits 0 cmake --build build
}

test_the_cmake_function_works_installed() {
    local line='find_package(zonetick REQUIRED)'
    exits 0 cmake --install "$BUILD" --prefix "$PWD/prefix"
    build_till "-DCMAKE_PREFIX_PATH=$PWD/prefix" -DZONETICK_ENABLE=ON -DZONETICK_TRACE_BACKEND=ctf
    ZONETICK_CTF_DIR=ctf build/till
    same "$(events ctf | grep -c checkout_entry)" 3
    # A header that only the scanner knows of is a dependency too.
    sed -i 's/Round/Round = 9/' brush.h
    exits 0 cmake --build build
    has build/zonetick_tracepoints/paint/paint_tracepoints.h '{"Round", 9U, 9U}'
    exits 0 cmake --build build
    has out 'no work to do'

    # shellcheck disable=SC2046 # a list of words
    gcc -DZONETICK_ENABLE -Ibuild/zonetick_tracepoints/till till.c -o by_hand "-Wl,-rpath,$(dirname "$(find "$PWD/prefix" -name libzonetick-ctf.so)")" \
        $(PKG_CONFIG_PATH=$(dirname "$(find prefix -name zonetick-ctf.pc)") pkg-config --cflags --libs zonetick-ctf)
    ZONETICK_CTF_DIR=second ./by_hand
    same "$(events second)" "$(events ctf)"
    same "$(nm -D --defined-only "$BUILD/libzonetick-ctf.so" | awk '{ print $3 }' | xargs)" 'ztk_ctf_ask ztk_ctf_write'
}

test_the_cmake_function_works_as_a_subdirectory() {
    local line="add_subdirectory($SOURCE zonetick)"
    build_till -DZONETICK_TRACE_BACKEND=lttng
    never_prints 'lttng|zonetick' ldd build/till
    exits 0 cmake -B build -DZONETICK_ENABLE=ON
    exits 0 cmake --build build --target till
    "$points/with_lttng" lttng 'till:*' build/till
    same "$(events lttng | grep -c checkout_entry)" 3
}
