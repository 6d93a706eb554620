#include "convert/import/chrome_event.h"

#include "base/escape.h"
#include "convert/import/json_mend.h"

#include <yajl/yajl_parse.h>

/* Objects that lie deeper in the arguments are kept as JSON. */
enum { NESTING_LIMIT = 8, KEY_LIMIT_BYTES = 200 };

typedef enum { IN_OTHER = FIELD_COUNT, IN_ID2, IN_ARGUMENTS } member_kind;

struct chrome_parser {
    yajl_handle yajl;
    bytes fields[FIELD_COUNT], arguments, mended;
    bool has_field[FIELD_COUNT], cut;
    unsigned extras;

    size_t depth;
    unsigned member, id2_member; /* a chrome_field or a member_kind */
    bytes key;
    size_t key_starts[NESTING_LIMIT + 2]; /* for each depth */
    bytes json;                           /* of a value that is kept as that */
    size_t json_depth;                    /* at which it began, or 0 */
};

static void add_at_most(chrome_parser *p, bytes *out, text t, size_t limit)
{
    size_t size = (size_t)min_u64(t.size, limit);
    while (size < t.size && size > 0 && limit - size < 3 && (t.data[size] & 0xC0) == 0x80)
        size--;
    bytes_add(out, (text){t.data, size});
    if (size < t.size) {
        bytes_add(out, text_of("[cut]"));
        p->cut = true;
    }
}

static void set_field(chrome_parser *p, unsigned field, text value)
{
    if (field >= FIELD_COUNT)
        return;
    p->fields[field].size = 0;
    add_at_most(p, &p->fields[field], value, FIELD_LIMIT_BYTES);
    p->has_field[field] = true;
}

static void add_argument(chrome_parser *p, text value, bool is_number)
{
    if (p->arguments.size >= ARGUMENTS_LIMIT_BYTES) {
        p->cut = true;
        return;
    }
    ztk_bytes_sized(&p->arguments, p->depth > 1 ? bytes_text(&p->key) : text_of("args"));
    size_t header_at = p->arguments.size;
    uint32_t header = 0;
    ztk_bytes_append(&p->arguments, &header, sizeof header);
    add_at_most(p, &p->arguments, value, (size_t)min_u64(FIELD_LIMIT_BYTES, ARGUMENTS_LIMIT_BYTES + 512 - header_at));
    header = (uint32_t)(p->arguments.size - header_at - sizeof header) << 1 | is_number;
    memcpy(p->arguments.data + header_at, &header, sizeof header);
}

bool next_argument(scanner *arguments, chrome_argument *out)
{
    if (!scanner_more(arguments))
        return false;
    out->key = ztk_scan_sized(arguments);
    uint32_t header;
    memcpy(&header, ztk_scan_bytes(arguments, sizeof header).data, sizeof header);
    out->value = ztk_scan_bytes(arguments, header >> 1);
    out->is_number = header & 1;
    return true;
}

/* ---- What the parser calls ---- */

static void add_json(chrome_parser *p, text token, bool quoted)
{
    bytes *json = &p->json;
    if (json->size > FIELD_LIMIT_BYTES)
        return;
    bool closes = !quoted && (token.data[0] == ']' || token.data[0] == '}' || token.data[0] == ':');
    if (!closes && json->size > 0 && !strchr("[{:", json->data[json->size - 1]))
        bytes_add(json, text_of(","));
    token.size = (size_t)min_u64(token.size, FIELD_LIMIT_BYTES + 1);
    (quoted ? escape_json : bytes_add)(json, token);
}

typedef enum { SCALAR_STRING, SCALAR_NUMBER, SCALAR_BOOLEAN, SCALAR_NULL } scalar_kind;

static int take_scalar(chrome_parser *p, text value, scalar_kind kind)
{
    if (p->json_depth > 0)
        add_json(p, value, kind == SCALAR_STRING);
    else if (p->member == IN_ARGUMENTS && (p->depth > 1 || kind != SCALAR_NULL))
        add_argument(p, value, kind == SCALAR_NUMBER);
    else if (kind != SCALAR_NULL && p->depth == (p->member == IN_ID2 ? 2U : 1U))
        set_field(p, p->member == IN_ID2 ? p->id2_member : p->member, value);
    return 1;
}

static int take_null(void *p)
{
    return take_scalar(p, text_of("null"), SCALAR_NULL);
}

static int take_boolean(void *p, int value)
{
    return take_scalar(p, text_of(value ? "true" : "false"), SCALAR_BOOLEAN);
}

static int take_number(void *p, const char *digits, size_t size)
{
    return take_scalar(p, (text){digits, size}, SCALAR_NUMBER);
}

static int take_string(void *p, const unsigned char *chars, size_t size)
{
    return take_scalar(p, (text){(const char *)chars, size}, SCALAR_STRING);
}

static unsigned member_named(text key)
{
    static const struct {
        text key;
        unsigned member;
    } members[] = {{LITERAL_TEXT("ph"), FIELD_PHASE},
                   {LITERAL_TEXT("name"), FIELD_NAME},
                   {LITERAL_TEXT("ts"), FIELD_TIME},
                   {LITERAL_TEXT("pid"), FIELD_PID},
                   {LITERAL_TEXT("tid"), FIELD_TID},
                   {LITERAL_TEXT("cat"), FIELD_CATEGORY},
                   {LITERAL_TEXT("dur"), FIELD_DURATION},
                   {LITERAL_TEXT("args"), IN_ARGUMENTS},
                   {LITERAL_TEXT("id"), FIELD_ID},
                   {LITERAL_TEXT("id2"), IN_ID2},
                   {LITERAL_TEXT("scope"), FIELD_SCOPE},
                   {LITERAL_TEXT("bp"), FIELD_BINDING_POINT},
                   {LITERAL_TEXT("bind_id"), FIELD_BIND_ID},
                   {LITERAL_TEXT("flow_in"), FIELD_FLOW_IN},
                   {LITERAL_TEXT("flow_out"), FIELD_FLOW_OUT},
                   {LITERAL_TEXT("s"), FIELD_INSTANT_SCOPE},
                   {LITERAL_TEXT(".file"), FIELD_FILE},
                   {LITERAL_TEXT(".line"), FIELD_LINE}};
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        if (key.size == members[i].key.size && key.data[0] == members[i].key.data[0] && text_equal(key, members[i].key))
            return members[i].member;
    }
    return IN_OTHER;
}

static unsigned extra_named(text key)
{
    static const struct {
        text key;
        unsigned extra;
    } extras[] = {{LITERAL_TEXT("tts"), HAS_THREAD_TIME}, {LITERAL_TEXT("tdur"), HAS_THREAD_TIME},
                  {LITERAL_TEXT("cname"), HAS_COLOR},     {LITERAL_TEXT("sf"), HAS_STACK},
                  {LITERAL_TEXT("stack"), HAS_STACK},     {LITERAL_TEXT("esf"), HAS_STACK},
                  {LITERAL_TEXT("estack"), HAS_STACK}};
    for (size_t i = 0; i < COUNT_OF(extras); i++) {
        if (text_equal(key, extras[i].key))
            return extras[i].extra;
    }
    return 0;
}

static int take_key(void *context, const unsigned char *chars, size_t size)
{
    chrome_parser *p = context;
    text key = {(const char *)chars, size};
    if (p->json_depth > 0) {
        add_json(p, key, true);
        add_json(p, text_of(":"), false);
    } else if (p->depth == 1) {
        p->member = member_named(key);
        p->extras |= p->member == IN_OTHER ? extra_named(key) : 0;
    } else if (p->member == IN_ID2) {
        p->id2_member = text_equal(key, text_of("local"))    ? FIELD_LOCAL_ID
                        : text_equal(key, text_of("global")) ? FIELD_GLOBAL_ID
                                                             : (unsigned)IN_OTHER;
    } else if (p->member == IN_ARGUMENTS) {
        p->key.size = p->key_starts[p->depth];
        bytes_add(&p->key, text_of(p->depth > 2 ? "." : ""));
        add_at_most(p, &p->key, key, KEY_LIMIT_BYTES - (size_t)min_u64(p->key.size, KEY_LIMIT_BYTES));
    }
    return 1;
}

static int open_container(chrome_parser *p, const char *bracket)
{
    p->depth++;
    if (p->member != IN_ARGUMENTS || p->depth == 1)
        return 1;
    if (p->json_depth == 0 && (*bracket == '[' || p->depth > NESTING_LIMIT)) {
        p->json_depth = p->depth;
        p->json.size = 0;
    }
    if (p->json_depth > 0)
        add_json(p, text_of(bracket), false);
    else
        p->key_starts[p->depth] = p->depth > 2 ? p->key.size : 0;
    return 1;
}

static int close_container(chrome_parser *p, const char *bracket)
{
    if (p->json_depth > 0)
        add_json(p, text_of(bracket), false);
    if (p->depth-- == p->json_depth) {
        p->json_depth = 0;
        add_argument(p, bytes_text(&p->json), false);
    }
    return 1;
}

static int open_object(void *p)
{
    return open_container(p, "{");
}

static int close_object(void *p)
{
    return close_container(p, "}");
}

static int open_array(void *p)
{
    return open_container(p, "[");
}

static int close_array(void *p)
{
    return close_container(p, "]");
}

static const yajl_callbacks callbacks = {
    take_null,   take_boolean, NULL,         NULL,       take_number, take_string,
    open_object, take_key,     close_object, open_array, close_array,
};

/* ---- Whole events ---- */

static bool parse(chrome_parser *p, text object)
{
    if (!p->yajl) {
        p->yajl = yajl_alloc(&callbacks, NULL, p);
        yajl_config(p->yajl, yajl_allow_multiple_values, 1);
        yajl_config(p->yajl, yajl_dont_validate_strings, 1);
    }
    memset(p->has_field, 0, sizeof p->has_field);
    p->arguments.size = p->depth = p->json_depth = 0;
    p->member = p->id2_member = IN_OTHER;
    p->cut = false;
    p->extras = 0;
    if (yajl_parse(p->yajl, (const unsigned char *)object.data, object.size) == yajl_status_ok && p->depth == 0)
        return true;
    yajl_free(p->yajl);
    p->yajl = NULL;
    return false;
}

bool chrome_parse(chrome_parser *p, text object, bool has_surrogate, chrome_event *out)
{
    /* The parser takes half a character without complaint, but drops the character after it. */
    out->mended = false;
    if (has_surrogate || !parse(p, object)) {
        p->mended.size = 0;
        json_mend(&p->mended, object);
        out->mended = !text_equal(bytes_text(&p->mended), object);
        if (!parse(p, bytes_text(&p->mended)))
            return false;
    }
    for (size_t i = 0; i < FIELD_COUNT; i++)
        out->fields[i] = p->has_field[i] ? (text){bytes_c_string(&p->fields[i]), p->fields[i].size} : (text){0};
    out->arguments = bytes_text(&p->arguments);
    out->cut = p->cut;
    out->extras = p->extras;
    return true;
}

chrome_parser *chrome_parser_new(void)
{
    return NEW(chrome_parser);
}

void chrome_parser_free(chrome_parser *p)
{
    if (p->yajl)
        yajl_free(p->yajl);
    for (size_t i = 0; i < FIELD_COUNT; i++)
        ztk_bytes_free(&p->fields[i]);
    ztk_bytes_free(&p->arguments);
    ztk_bytes_free(&p->mended);
    ztk_bytes_free(&p->key);
    ztk_bytes_free(&p->json);
    free(p);
}
