# shellcheck shell=bash
# `zonetick gen`: provider files, the headers made of them, and the CMake function.

# shellcheck source=tests/tracepoints/lib.sh
source "$SOURCE/tests/tracepoints/lib.sh"

test_each_bad_sample_is_refused_at_its_fault() {
    local name column cause
    while read -r name column cause; do
        exits 3 zonetick gen "$providers/bad/$name.tracepoints" --backend native -o x.h
        same "$(grep -c ': error: ' err)" 1
        has err "$name.tracepoints:3:$column: error: $cause"
        [[ ! -e x.h ]] || fail "$name left output"
    done <<'END'
enum-never-closed 1 this ENUM is never closed
enum-value-twice 5 Small has the same value as Low
flag-not-power-of-two 5 the flag ReadWrite is neither zero nor a power of two
length-not-an-argument 17 the length size is not an argument of sent
tracepoint-twice 1 the tracepoint started is already declared, on line 1
value-inside-range 5 Special lies inside the range User
END
}

test_lenient_only_warns_of_the_rules_that_qt_breaks() {
    for name in enum-value-twice value-inside-range flag-not-power-of-two; do
        exits 0 zonetick gen "$providers/bad/$name.tracepoints" --lenient -o x.h
        has err "$name.tracepoints:3:5: warning: "
        gcc -DZONETICK_ENABLE -DZTK_TRACE_DEFINE "${strict[@]}" -fsyntax-only -x c x.h
    done
    exits 3 zonetick gen "$providers/bad/tracepoint-twice.tracepoints" --lenient -o x.h
}

test_all_faults_come_in_one_run_and_spare_the_old_header() {
    echo 'good()' >p.tracepoints
    exits 0 zonetick gen p.tracepoints
    cp p_tracepoints.h before
    cat >p.tracepoints <<'END'
unnamed(int)
twice(int a, char a)
ENUM { A = 1.5, B, RANGE(C, 9 ... 2), A } E;
FLAGS { F } G;
open(int a
comma(int a int b)
grid(int[2][2] cells, float[n] items, float n, int[0] none)
é what
parts(QSize size, int size_width, E e, G g)
ENUM { Z } Unused;
ENUM { Y };
{
END
    exits 3 zonetick gen p.tracepoints
    cut -d: -f2-4 err >got
    reads got <<'END'
1:9: error
2:19: error
3:12: error
3:20: error
3:39: error
4:9: error
5:5: error
6:11: error
7:10: error
7:52: error
8:1: error
9:23: error
10:12: warning
11:10: error
12:1: error
END
    has err 'no tracepoint uses Unused'
    cmp before p_tracepoints.h
}

test_the_spellings_of_c_mean_the_same() {
    printf 'ENUM { A, B } E; FLAGS { X = 1 } Flags\n{ int n; } f(E e, Flags flags)\ng()\n' >p.tracepoints
    exits 0 zonetick gen p.tracepoints -o wanted.h
    local enumeration
    for enumeration in 'enum { A, B } E;' 'ENUM E { A, B };' 'enum class E : unsigned char { A, B };' \
        'typedef enum tag { A, B } E;'; do
        printf '%s flags Flags { X = 1 }\n{ int n; } void f(E e, Flags flags);\nvoid g()\n' "$enumeration" >p.tracepoints
        exits 0 zonetick gen p.tracepoints
        same "$(<err)" ''
        diff wanted.h p_tracepoints.h
    done
    printf 'enum E\n{\n    A\n}\nvoid f(\n    enum E e)\n' >p.tracepoints
    exits 0 zonetick gen p.tracepoints
    same "$(<err)" ''
    has p_tracepoints.h '{"A", 0U, 0U}'
    echo 'int f(int x)' >p.tracepoints
    exits 3 zonetick gen p.tracepoints
    same "$(<err)" 'p.tracepoints:1:1: error: a tracepoint returns nothing: leave out "int"'
}

test_an_empty_provider_is_named_as_such() {
    : >p.tracepoints
    exits 0 zonetick gen p.tracepoints
    has err 'p.tracepoints:1:1: warning: this provider declares no tracepoints'
}

# The limit is of processor time, and far above what it takes unless each tracepoint looks through all the others.
test_a_large_provider_takes_time_in_proportion() {
    skip_if_sanitized
    seq 50000 | sed 's/.*/ENUM { A } kind_&; step_&_entry(kind_& kind) step_&_exit()/' >p.tracepoints
    (ulimit -t 8 && exits 0 zonetick gen p.tracepoints --backend usdt)
    has p_tracepoints.h 'ztk_i_tag_step_50000 = 99998,'
}

test_line_endings_marks_and_encodings_change_nothing() {
    for name in shop canvas typed-loosely; do
        local file=$providers/$name.tracepoints
        cp "$file" p.tracepoints
        exits 0 zonetick gen p.tracepoints -o plain.h
        for way in crlf cr marked utf16; do
            case $way in
            crlf) sed 's/$/\r/' "$file" ;;
            cr) tr '\n' '\r' <"$file" ;;
            marked) printf '\xEF\xBB\xBF%s' "$(<"$file")" ;;
            utf16) iconv -t UTF-16 "$file" ;;
            esac >p.tracepoints
            exits 0 zonetick gen p.tracepoints
            cmp plain.h p_tracepoints.h
        done
    done
}

test_the_samples_and_an_empty_file_generate_for_every_back_end() {
    : >empty.tracepoints
    for backend in native lttng ctf etw usdt; do
        generate $backend shop typed-loosely
        same "$(<err)" ''
        generate $backend canvas
        same "$(cut -d: -f2,4 err | xargs)" '16: warning 16: warning'
        exits 0 zonetick gen empty.tracepoints --backend $backend
        gcc -DZONETICK_ENABLE -DZTK_TRACE_DEFINE "${strict[@]}" -fsyntax-only -x c empty_tracepoints.h
    done
    has canvas_tracepoints.h '}} // braces with more on the line do not end the block'
    exits 2 zonetick gen empty.tracepoints --backend dtrace
}

test_it_replaces_only_its_own_output() {
    echo 'int precious;' >shop_tracepoints.h
    exits 3 zonetick gen "$providers/shop.tracepoints"
    same "$(<shop_tracepoints.h)" 'int precious;'
    exits 0 zonetick gen "$providers/shop.tracepoints" -f
    exits 3 zonetick gen absent.tracepoints
    has err 'cannot read absent.tracepoints: No such file'
}

# Microsoft's documentation gives this pair; the hash makes capitals of the name, and takes it as it is otherwise.
test_etw_derives_the_guid_that_windows_tools_do() {
    guid_of() {
        (printf '\x48\x2C\x2D\xB2\xC3\x90\x47\xC8\x87\xF8\x1A\x15\xBF\xC1\x30\xFB' && printf %s "${1^^}" | iconv -t UTF-16BE) |
            sha1sum | sed -E 's/(..)(..)(..)(..)(..)(..)(..).(.)(.{16}).*/\4\3\2\1\6\55\8\7\9/'
    }
    same "$(guid_of MyCompany.MyComponent)" ce5fa4eaab0054028b769f76ac858fb5
    for name in shop a_name_that_is_long_enough_for_a_second_block; do
        echo 'point()' >$name.tracepoints
        exits 0 zonetick gen $name.tracepoints --backend etw
        same "$(grep '^    {0x' ${name}_tracepoints.h | sed 's/0x//g' | tr -dc 0-9a-f)" "$(guid_of $name)"
    done
}

test_with_the_switch_off_nothing_is_left() {
    skip_if_sanitized
    generate lttng shop types typed-loosely library
    for compiler in gcc 'g++ -x c++'; do
        $compiler "${strict[@]}" "$points/fire.c" -o off
        same "$(./off shop types evaluation)" 'has=0 enabled=0 evaluated=0 unconditional=0'
        never_prints 'ztk_|ZTK_|lttng' nm off
        never_prints 'order_placed|fragile' strings off
    done
    g++ -std=c++17 "${strict[@]}" -fsyntax-only "$points/library.cpp"
}

test_as_cpp_it_records_the_same_and_an_exit_takes_its_arguments_last() {
    skip_if_sanitized
    generate native shop types typed-loosely
    g++ -std=c++11 -DZONETICK_ENABLE "${strict[@]}" -x c++ "$points/fire.c" -x none "$BUILD/libzonetick.a" -o fire
    record -- ./fire shop types
    native_events t.ztk >got
    shop_events | reads got
    record -- ./fire exits
    same "$(native_events t.ztk | tr -dc '0-9\n' | xargs)" '200 12 2'
}

test_the_manual_has_working_examples() {
    skip_if_sanitized
    manual_files
    exits 0 zonetick gen till.tracepoints
    exits 0 zonetick scan paint paint.cpp
    sed -n '/^ENUM/,$p' paint.tracepoints | reads scanned.txt
    exits 0 zonetick gen paint.tracepoints
    g++ -DZONETICK_ENABLE "${strict[@]}" -fsyntax-only paint.cpp
    exits 0 zonetick gen map.tracepoints
    gcc -DZONETICK_ENABLE -DZTK_TRACE_DEFINE "${strict[@]}" -fsyntax-only -x c map_tracepoints.h
    gcc -DZONETICK_ENABLE "${strict[@]}" till.c "$BUILD/libzonetick.a" -o till
    record -- ./till
    stats t.ztk --by payment 'counts(.value) == {Cash: 1, Card: 2}'
}
