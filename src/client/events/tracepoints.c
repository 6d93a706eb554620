/* The native back end of typed tracepoints: which are enabled, their schemas, their payloads and their zones. */
#include "client/events/adapting.h"
#include "client/events/emit.h"
#include "format/tracepoint.h"

#include <zonetick/detail/trace_types.h>

/* ---- Choosing ---- */

static bool decide(ztk_tracepoint *point, uint32_t session)
{
    bool chosen = patterns_choose(client()->settings.tracepoints, point->provider, point->name,
                                  point->zone ? point->zone->name : NULL);
    atomic_store_explicit(AS_ATOMIC(uint32_t, point->on), chosen ? session : 0, memory_order_relaxed);
    atomic_store_explicit(AS_ATOMIC(uint32_t, point->off), chosen ? 0 : session, memory_order_relaxed);
    return chosen;
}

COLD int ztk_tracepoint_ask(ztk_tracepoint *point)
{
    uint32_t session = ztk_current_session() >> NESTING_SESSION_SHIFT;
    return session != 0 && decide(point, session);
}

/* ---- The schema ---- */

typedef struct {
    char text[SCHEMA_PIECE_BYTES + 1];
    size_t size;
    uint32_t last; /* the id of the piece before */
} schema_piece;

static uint32_t register_site(const char *name, const ztk_tracepoint *point, uint32_t line, uint32_t color)
{
    ztk_site site = {0, line, color, name, point ? point->provider : NULL, point ? point->file : NULL, NULL};
    return ztk_site_register(client(), &site);
}

static COLD void end_piece(schema_piece *piece)
{
    piece->text[piece->size] = '\0';
    piece->size = 0;
    piece->last = tag_site(register_site(piece->text, NULL, piece->last, 0));
}

static COLD void add_char(schema_piece *piece, int c)
{
    if (piece->size == SCHEMA_PIECE_BYTES)
        end_piece(piece);
    piece->text[piece->size++] = (char)c;
}

/* Each word of a line follows a space. */
static COLD void add_hex(schema_piece *piece, uint64_t number)
{
    add_char(piece, ' ');
    for (int shift = (int)highest_bit(number | 1) & ~3; shift >= 0; shift -= 4)
        add_char(piece, "0123456789abcdef"[number >> shift & 15]);
}

static COLD void add_line(schema_piece *piece, int letter, uint64_t first, uint64_t second, const char *name)
{
    add_char(piece, letter);
    add_hex(piece, first);
    add_hex(piece, second);
    for (add_char(piece, ' '); *name; name++)
        add_char(piece, *name);
    add_char(piece, '\n');
}

/* Returns its site_bits; 0 if there is no recording. */
static COLD uint32_t register_point(ztk_tracepoint *point)
{
    if (ztk_current_session() == 0)
        return 0;
    schema_piece piece = {.size = 0};
    for (size_t i = 0; i < point->field_count; i++) {
        const ztk_field *field = &point->fields[i];
        add_line(&piece, (int)field->type, field->is_array != 0, field->fixed_count, field->name);
        for (size_t j = 0; j < field->label_count; j++)
            add_line(&piece, '=', field->labels[j].first, field->labels[j].last, field->labels[j].name);
    }
    end_piece(&piece);
    uint32_t id = register_site(point->name, point, point->line, piece.last);
    atomic_store_explicit(AS_ATOMIC(uint32_t, point->id), id, memory_order_release);
    return id;
}

/* Acquire: as in site_bits. */
#define POINT_BITS(point) atomic_load_explicit(AS_ATOMIC(uint32_t, (point)->id), memory_order_acquire)

static OUT_OF_LINE void write_record(ztk_tracepoint *point, word_kind kind, stored_text payload)
{
    ztk_site site = {.id = POINT_BITS(point) ? POINT_BITS(point) : register_point(point)};
    if (site.id != 0)
        emit_text(kind | WORD_FIRST_SIZED, &site,
                  payload); /* every kind here has those bits, and saying so folds the rest */
}

/* ---- The payload ---- */

typedef struct {
    char data[TEXT_LIMIT + sizeof(uint64_t)];
    size_t size; /* past TEXT_LIMIT once something did not fit */
    uint32_t flags;
} payload;

static void put_number(payload *out, uint64_t bits, size_t width)
{
    if (out->size <= TEXT_LIMIT)
        memcpy(out->data + out->size, &bits, sizeof bits);
    out->size += width;
}

static void put_single(payload *out, const ztk_field *field, const ztk_value *value, size_t share)
{
    unsigned width = ztk_i_width(field->type);
    if (width > 0 || !value->data) {
        put_number(out, width > 0 ? value->bits : COUNT_WAS_NULL, width > 0 ? width : sizeof(uint16_t));
        return;
    }
    size_t size = field->type == ZTK_FIELD_TEXT ? ztk_i_cut_text(value, share) : (size_t)min_u64(value->bits, share);
    put_number(out, size | (size < value->bits ? COUNT_WAS_CUT : 0), sizeof(uint16_t));
    if (out->size + size <= TEXT_LIMIT)
        memcpy(out->data + out->size, value->data, size);
    out->size += size;
    out->flags |= size < value->bits ? TEXT_WAS_CUT : 0;
}

static void put_array(payload *out, const ztk_field *field, const ztk_value *array, size_t share)
{
    size_t start = out->size += sizeof(uint16_t);
    size_t least = (size_t)max_u64(ztk_i_width(field->type), field->type == ZTK_FIELD_TEXT ? sizeof(uint16_t) : 1);
    uint16_t count = 0;
    for (; array->data && count < array->bits && out->size - start + least <= share; count++) {
        ztk_value element = ztk_i_element(field, array, count);
        put_single(out, field, &element, share - (out->size - start) - least);
    }
    if (count < array->bits) {
        count |= array->data ? COUNT_WAS_CUT : COUNT_WAS_NULL;
        out->flags |= array->data ? TEXT_WAS_CUT : 0;
    }
    if (start <= TEXT_LIMIT)
        memcpy(out->data + start - sizeof count, &count, sizeof count);
}

/* Where they do not all fit, the longest values are cut to an equal share, so that one cannot crowd out the rest. */
static void put_values(payload *out, const ztk_tracepoint *point, const ztk_value *values)
{
    size_t share = TEXT_LIMIT;
    do {
        out->size = out->flags = 0;
        for (size_t i = 0; i < point->field_count && i < ZTK_I_FIELD_LIMIT; i++)
            (point->fields[i].is_array ? put_array : put_single)(out, &point->fields[i], &values[i], share);
        share -= (share + 15) / 16;
    } while (out->size > TEXT_LIMIT);
}

/* ---- Zones ----
 *
 * An exit has no handle. Such a zone has no holder either, so that place in the writer keeps its site's id instead,
 * which is too small to be taken for an address on a stack. */

static bool begin_zone(ztk_site *site)
{
    ztk_zone zone = (int32_t)site_id(site) <= 0 && ztk_site_skipped(site) ? 0 : ztk_zone_begin(site, NULL);
    uint32_t depth = (uint32_t)(zone >> 32) & NESTING_DEPTH_MASK;
    if (zone != 0 && !(zone & HANDLE_SPECIAL) && depth < WRITER_HOLDERS)
        POKE(ztk_thread.writer->holders[depth], tag_site(site_bits(site)));
    return zone != 0 && (zone & 0xFF) == 0;
}

/* The handle of the innermost open zone of that site, or 0. Where the writer keeps no holders, it is taken on trust. */
static ztk_zone open_zone_of(const ztk_site *site)
{
    const pool_writer *w = own_writer();
    uint32_t session = ztk_current_session();
    uint32_t id = site_bits(site);
    if (!w || (int32_t)site_id(site) <= 0 || session == 0 || (PEEK(w->nesting) & NESTING_SESSION_MASK) != session)
        return 0;
    if (w->fiber_site != 0)
        return HANDLE_SPECIAL | handle_of(session, session, id);
    for (uint32_t depth = PEEK(w->nesting) & NESTING_DEPTH_MASK; depth > 0; depth--) {
        if (depth >= WRITER_HOLDERS || PEEK(w->holders[depth]) == tag_site(id))
            return handle_of(session + depth, session, id);
    }
    return 0;
}

/* ---- Firing ---- */

void ztk_tracepoint_write(ztk_tracepoint *point, const ztk_value *values)
{
    payload out;
    put_values(&out, point, values);
    /* Before its zone begins, which would otherwise hold the time that this takes. */
    if (POINT_BITS(point) == 0 && register_point(point) == 0)
        return;
    word_kind kind = WORD_TRACEPOINT;
    ztk_zone ending = point->role == ZTK_I_EXIT ? open_zone_of(point->zone) : 0;
    /* A zone whose exit is not enabled would never end. */
    if (point->role == ZTK_I_ENTRY &&
        ztk_i_is_enabled(point->partner, ZTK_I_PEEK_WORD(ztk_active), ztk_tracepoint_ask) && begin_zone(point->zone))
        kind = WORD_TRACEPOINT_ENTRY;
    write_record(point, ending ? WORD_TRACEPOINT_EXIT : kind, (stored_text){out.data, (uint32_t)out.size, out.flags});
    if (ending)
        ztk_zone_end(ending);
}

static OUT_OF_LINE void write_packed_slow(ztk_tracepoint *point, uint32_t size, uint64_t a, uint64_t b, uint64_t c,
                                          uint64_t d)
{
    uint64_t words[] = {a, b, c, d};
    write_record(point, WORD_TRACEPOINT, (stored_text){(const char *)words, size, 0});
}

OUT_OF_LINE void ztk_tracepoint_write_packed(ztk_tracepoint *point, uint32_t size, uint64_t a, uint64_t b, uint64_t c,
                                             uint64_t d)
{
    pool_writer *w = ztk_thread.writer;
    uint32_t id = POINT_BITS(point);
    uint64_t nesting = PEEK(w->nesting_and_busy);
    record r;
    /* All four words are stored, and the cursor moves past those that count. */
    if (UNLIKELY(id == 0) || UNLIKELY(fast_depth(nesting) > NESTING_IN_FIBER) ||
        UNLIKELY(!record_try(w, nesting, sized_record_bytes(4 * sizeof a), true, &r))) {
        write_packed_slow(point, size, a, b, c, d);
        return;
    }
    record_fetch_ahead(&r);
    record_set_head(&r, id + WORD_TRACEPOINT);
    record_set_value(&r, size);
    memcpy(&r.halves[4], &a, sizeof a);
    memcpy(&r.halves[6], &b, sizeof b);
    memcpy(&r.halves[8], &c, sizeof c);
    memcpy(&r.halves[10], &d, sizeof d);
    r.end -= sized_record_bytes(4 * sizeof a) - sized_record_bytes(size);
    record_commit(w, &r);
    writer_set_nesting(w, nesting);
}
