# shellcheck shell=bash
# What the suites of tracepoints share, and what each scene of fire.c must give.

points=$SOURCE/tests/tracepoints
providers=$points/providers
# shellcheck disable=SC2034 # for the suites
strict=(-Wall -Wextra -Wshadow -Wpedantic -Wconversion -Wundef -Wformat=2 -Werror "-I$SOURCE/include" -I.)

# generate BACKEND PROVIDER...
generate() {
    local provider
    for provider in "${@:2}"; do
        exits 0 zonetick gen "$providers/$provider.tracepoints" --backend "$1"
    done
}

# A CTF folder's events as babeltrace2 reads them, less times, ids, lengths and indexes.
events() {
    babeltrace2 --no-delta "$1" 2>read.err | sed -E 's/^\[[^]]*\] ([^ :]+ )?//; s/\{ (pid|cpu_id) = [^}]*\}, //
        s/_[a-z_]+_length = [0-9]+, //g; s/\[[0-9]+\] = //g; s/ : container = / /g'
}

# The tracepoints of a zonetick trace, in the same form.
native_events() {
    exits 0 zonetick export "$1" --format ctf -o exported -f
    events exported | grep -v '^zonetick:'
}

# Expects a file to be just what is on standard input.
reads() {
    diff -u - "$1" >&2 || fail "$1 is not as expected"
}

shop_events() {
    cat <<'END'
shop:shop_opened: { }
shop:order_placed: { id = 7, customer = "Zoë", price = 19.5, first = 1 }
shop:order_placed: { id = 4294967295, customer = "(null)", price = -0.25, first = 0 }
shop:order_changed: { event = 0x1230, state = ( "Refunded" -1 ), options = ( "Gift|Express" 3 ) }
shop:order_changed: { event = 0x0, state = ( "Custom" 150 ), options = ( "Insured" 2147483648 ) }
shop:order_changed: { event = 0x0, state = ( "Shipped" 16 ), options = ( "Plain" 0 ) }
shop:order_packed: { size_mm = [ 10, -20, 30 ], items = [ 7, 8 ], count = 2 }
shop:order_packed: { size_mm = [ 10, -20, 30 ], items = [ ], count = 0 }
shop:label_printed: { text = "fragile", len = 7 }
shop:checkout_entry: { cart = -5, lane = 200 }
shop:wide: { a = 1, b = 2, c = 3, d = 4, e = 5, f = 6, g = 7, h = 8, i = 9, j = 10, k = 11, l = 0.5 }
shop:checkout_exit: { }
typed_loosely:spaced: { a = -1, b = 1 }
typed_loosely:c_array: { samples = [ 1, 2, 3, 4 ] }
typed_loosely:nothing: { }
typed_loosely:wrapped: { colour = ( "Blue" 6 ), heading = ( "South" 1 ) }
types:small: { c = 65, sc = -128, uc = 255, s = -32768, us = 65535, i = -2147483648, u = 4294967295, b = 1, w = 122 }
types:large: { l = -2000000000, ul = 4000000000, ll = -9223372036854775808, ull = 18446744073709551615, z = 5, d = -6 }
types:fixed: { a = -128, b = 255, c = -32768, d = 65535, e = -2147483648, f = 4294967295, g = -9223372036854775808, h = 18446744073709551615 }
types:packed: { a = 255, b = -2, c = -3, d = 1.5, e = 2.5, f = 0 }
types:packed: { a = 255, b = -2, c = -3, d = 1.5, e = 2.5, f = 1 }
types:reals: { f = 0.5, d = 1e+300, ld = 0.125 }
types:pointers: { p = 0x10, argv = 0x0, none = "(null)", callback = 0x0 }
types:named: { least = ( "Least" -9223372036854775808 ), most = ( "Most" 9223372036854775807 ), top = ( "Top" 18446744073709551615 ), bits = ( "First|Last" 9223372036854775809 ), nameless = ( <unknown> -7 ) }
types:arrays: { longs = [ -1, 2 ], floats = [ 0.1, -2 ], bools = [ 1, 0 ], levels = [ ( "Low" -1 ), ( "High" 1 ) ], words = [ "one", "(null)" ], n = 2 }
types:undeclared: { p = 443, r = 0.5, h = 0x20, where = "left", hidden = "(omitted: struct secret)", ports = [ 80, 65535 ] }
types:keywords: { event = 1, string = 2, class = 3, errno = 4 }
END
}

library_events() {
    cat <<'END'
library:lent: { title = "Emma", reader = "Ada", shelf = ( "Science" 200 ), nobody = "" }
library:described: { book = "<Emma>", serial = 18446744073709551615, map = "(omitted: std::map<int, int>)", reader = "(omitted: library::Reader)" }
library:listed: { titles = [ "Emma", "" ], books = [ "<Emma>", "<Kim>" ], shelves = [ ( "Science" 200 ), ( "Fiction" 1 ) ], count = 2 }
library:closed: { hour = 17 }
library:closed: { hour = 18 }
END
}

canvas_events() {
    cat <<'END'
canvas:Canvas_open: { source = "file:///a%20b.png", title = "Zoë", digest = [ 0x0, 0xFF ] }
canvas:Canvas_resize_entry: { from_width = 640, from_height = 480, to_width = 0.5, to_height = 1.5 }
canvas:Canvas_repaint: { dirty_x = 1, dirty_y = 2, dirty_width = 3, dirty_height = 4, clip_x = -5, clip_y = 6, clip_width = 7, clip_height = 8, exact_x = 0.25, exact_y = 0.5, exact_width = 0.75, exact_height = 1 }
canvas:Canvas_notify: { event = 0x0, layer = 0x0, reason = "why" }
canvas:Canvas_scale: { mode = 1, undeclared_type = "(omitted: QStringList)" }
gallery:Gallery_hang: { alignment = ( "AlignRight|AlignTop" 34 ), at = "3/4", when = -9, weight = 2.5, none = "" }
gallery:Gallery_list: { names = [ "a", "b" ], sizes_width = [ 1, 3 ], sizes_height = [ 2, 4 ], digests = [ "00ff" ] }
canvas:Canvas_resize_exit: { changed = 1 }
END
}

# Writes each block of the manual that follows a comment with a file's name.
manual_files() {
    awk '/^<!-- [A-Za-z.]+ -->$/ { name = $2; next } /^```/ { if (inside) name = ""; inside = !inside; next }
        inside && name { print >name }' "$SOURCE/docs/tracepoints.md"
}
