#include "trace/symbol_store.h"

typedef struct {
    symbol symbol;
    source_frame frames[];
} stored_symbol;

/* The state that is stored for a named address that lacks its split unit. */
enum { STORED_WITHOUT_SPLIT_UNIT = 4 };

/* Keys of `names`: a record's id, or this and the hash of a text that was put. */
#define BY_CONTENT (UINT64_C(1) << 63)

const symbol *symbol_store_find(const symbol_store *s, code_address address)
{
    return map_find(&s->symbols, address);
}

static text name_at(const symbol_store *s, uint64_t key)
{
    const text *name = map_find(&s->names, key);
    return name ? *name : text_of("");
}

static text keep_name(symbol_store *s, uint64_t key, text name)
{
    text *kept = map_find(&s->names, key);
    if (!kept)
        map_put(&s->names, key, kept = NEW(text));
    if (!kept->data || !text_equal(*kept, name))
        *kept = arena_copy(&s->texts, name);
    return *kept;
}

static stored_symbol *make_room(symbol_store *s, code_address address, const symbol *found)
{
    stored_symbol *stored = ztk_heap_zeroed(sizeof *stored + found->count * sizeof *stored->frames);
    stored->symbol = *found;
    stored->symbol.frames = stored->frames;
    for (uint32_t i = 0; i < found->count; i++)
        stored->frames[i] = found->frames[i];
    free(map_find(&s->symbols, address));
    map_put(&s->symbols, address, stored);
    return stored;
}

void symbol_store_put(symbol_store *s, code_address address, const symbol *found)
{
    stored_symbol *stored = make_room(s, address, found);
    for (source_frame *frame = stored->frames; frame < stored->frames + found->count; frame++) {
        frame->function = keep_name(s, BY_CONTENT | ztk_hash(frame->function), frame->function);
        frame->file = keep_name(s, BY_CONTENT | ztk_hash(frame->file), frame->file);
    }
}

void symbol_store_take(symbol_store *s, const meta_record *record)
{
    if (record->kind == META_NAME) {
        keep_name(s, record->id, record->name.name);
        return;
    }
    source_frame frames[INLINE_LIMIT];
    uint64_t state = record->symbol.state;
    symbol found = {.state = state <= SYMBOL_MISMATCHED ? (symbol_state)state : SYMBOL_NONE, .frames = frames};
    scanner in = scanner_of(record->symbol.frames);
    if (state == STORED_WITHOUT_SPLIT_UNIT)
        found = (symbol){.state = SYMBOL_NAMED, .frames = frames, .lacks_split_unit = true};
    else if (state == SYMBOL_NONE && scanner_more(&in))
        found.into_function = (uint32_t)min_u64(scan_varint(&in), record->symbol.offset);
    for (; found.state == SYMBOL_NAMED && scanner_more(&in) && found.count < INLINE_LIMIT; found.count++) {
        frames[found.count].function = name_at(s, (uint32_t)scan_varint(&in));
        frames[found.count].file = name_at(s, (uint32_t)scan_varint(&in));
        frames[found.count].line = (uint32_t)scan_varint(&in);
        /* The block with its name was damaged, so the address is as good as never looked up. */
        if (frames[found.count].function.size == 0)
            return;
    }
    code_address address = address_of(record->id, record->symbol.offset);
    const symbol *known = symbol_store_find(s, address);
    if (found.count > 0 || (found.state != SYMBOL_NAMED && !(known && known->count > 0)))
        make_room(s, address, &found);
}

void symbol_store_free(symbol_store *s)
{
    map *maps[] = {&s->symbols, &s->names};
    for (size_t i = 0; i < COUNT_OF(maps); i++) {
        map_each (entry, maps[i])
            free(entry->value.pointer);
        map_free(maps[i]);
    }
    arena_free(&s->texts);
}

static void add_record(bytes *records, const meta_record *record)
{
    bytes fields = {0};
    ztk_meta_fields(&fields, record);
    ztk_meta_append(records, record->kind, record->id, bytes_text(&fields));
    ztk_bytes_free(&fields);
}

static uint32_t written_name(bytes *records, intern_table *written, text name)
{
    uint32_t count = written->count;
    uint32_t id = name.size > 0 ? ztk_intern(written, name) : 0;
    if (id > count)
        add_record(records, &(meta_record){META_NAME, id, .name = {name}});
    return id;
}

void symbol_encode(bytes *records, intern_table *written, code_address address, const symbol *found)
{
    bytes frames = {0};
    for (const source_frame *frame = found->frames; frame && frame < found->frames + found->count; frame++) {
        ztk_bytes_varint(&frames, written_name(records, written, frame->function));
        ztk_bytes_varint(&frames, written_name(records, written, frame->file));
        ztk_bytes_varint(&frames, frame->line);
    }
    if (found->into_function != 0)
        ztk_bytes_varint(&frames, found->into_function);
    uint32_t state = found->lacks_split_unit ? STORED_WITHOUT_SPLIT_UNIT : (uint32_t)found->state;
    add_record(records, &(meta_record){META_SYMBOL, address_module(address),
                                       .symbol = {address_offset(address), state, bytes_text(&frames)}});
    ztk_bytes_free(&frames);
}
