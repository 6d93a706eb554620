/* A parameter's type is written as its function's class and namespaces see it, but the header stands outside them. */
#include "tracegen/scan.h"

#include "tracegen/types.h"

typedef struct {
    const scanned *found;
    const part_list *enumerations;
    const scanned_part *point;
    bytes whole; /* the name in hand, with all its scopes */
} qualifier;

static const enum_finder *own_finder(const qualifier *q)
{
    return finder_for(q->found, source_index(q->found, q->point->at.file));
}

/* Leaves the three, joined, as the name in hand. */
static bool is_type(qualifier *q, text outer, text path, text name)
{
    q->whole.size = 0;
    bytes_printf(&q->whole, "%.*s%.*s%.*s", SPELT(outer), SPELT(path), SPELT(name));
    text whole = bytes_text(&q->whole);
    /* The system's headers are seldom read. */
    bool known = text_equal(whole, text_of("std::string")) || text_equal(whole, text_of("std::string_view"));
    vec_each (const scanned_part, each, q->enumerations)
        known |= text_equal(each->name, whole);
    return known || ztk_intern_find(&own_finder(q)->types, whole) > 0;
}

/* From the innermost scope outward. A name that is not found stays as it is. */
static void look_up(qualifier *q, text name)
{
    const import *imports = q->found->imports.items;
    uint32_t first = q->point->imported;
    while (first > 0 && imports[first - 1].file == q->point->at.file)
        first--;
    text path = q->point->path;
    bool in_scopes = path.size > 0 || first < q->point->imported;
    for (path.size++; in_scopes && path.size-- > 0;) {
        if (path.size > 0 && (path.data[path.size - 1] != ':' || path.data[path.size] == ':'))
            continue;
        if (is_type(q, text_of(""), path, name))
            return;
        for (uint32_t i = first; i < q->point->imported; i++) {
            if (is_type(q, imports[i].path, path, name))
                return;
        }
    }
    q->whole.size = 0;
    bytes_add(&q->whole, name);
}

static bool same_enumeration(const qualifier *q, text one, text another)
{
    const found_enum *other;
    const found_enum *found = enum_named(own_finder(q), one, &other);
    return found && found == enum_named(own_finder(q), another, &other);
}

/* An ENUM or FLAGS is known by the name that its mark gives it, which may lack outer scopes. */
static void put_name(qualifier *q, bytes *out, token_span name)
{
    bytes written = {0};
    format_type(&written, name);
    look_up(q, bytes_text(&written));
    text whole = bytes_text(&q->whole);
    text best = {0};
    vec_each (const scanned_part, each, q->enumerations) {
        if (each->name.size > best.size && name_ends_in(whole, each->name) &&
            (each->name.size >= written.size || same_enumeration(q, whole, each->name)))
            best = each->name;
    }
    bytes_add(out, best.size > 0 ? best : whole);
    ztk_bytes_free(&written);
}

static void put_parameter(qualifier *q, bytes *out, token_span tokens)
{
    parameter p = split_parameter(tokens);
    /* A pointer is taken whatever its type. */
    bool matters = p.is_function || (p.stars == 0 && !known_type_of(span_of(&p.base)));
    for (const token *t = tokens.first; t < tokens.end; t++) {
        bytes_add(out, text_of(t->after_space ? " " : ""));
        token_span name = qualified_name((token_span){t, tokens.end});
        if (matters && name.first < name.end && t != p.name && !token_is_any(t - 1, ":: [") && !known_type_of(name)) {
            put_name(q, out, name);
            t = name.end - 1;
        } else {
            bytes_add(out, t->text);
        }
    }
    vec_free(&p.base);
}

void qualify_types(scanned *found, const part_list *enumerations)
{
    qualifier q = {.found = found, .enumerations = enumerations};
    token_list tokens = {0};
    bytes line = {0};
    vec_each (scanned_part, point, &found->points) {
        q.point = point;
        tokens.count = 0;
        take_all_tokens((lexer){source_add(found->w, point->at.file->path, point->lines), 0, false}, &tokens);
        /* name ( parameters ), and the end. What is not so is refused later. */
        if (tokens.count < 5 || !token_is(&tokens.items[1], "(") || !token_is(&tokens.items[tokens.count - 2], ")"))
            continue;
        line.size = 0;
        bytes_printf(&line, "%.*s(", SPELT(point->name));
        for (token_span rest = {&tokens.items[2], &tokens.items[tokens.count - 2]}; rest.first < rest.end;) {
            put_parameter(&q, &line, take_until_comma(&rest, true));
            bytes_add(&line, text_of(rest.first < rest.end ? "," : ")\n"));
        }
        point->lines = arena_copy(&found->w->texts, bytes_text(&line));
    }
    ztk_bytes_free(&line);
    ztk_bytes_free(&q.whole);
    vec_free(&tokens);
}
