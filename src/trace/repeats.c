#include "trace/repeats.h"

/* A payload that finds its slot taken by another is stored again. */
enum { SLOTS = 1 << 13, FEWEST_REPEATS = 64 };

/* With its size, as the column has it. */
static text next_payload(scanner *in)
{
    const char *start = in->at;
    ztk_scan_sized(in);
    return (text){start, (size_t)(in->at - start)};
}

void split_repeats(repeat_space *space, columns *body)
{
    space->payloads.size = space->numbers.size = space->distinct.count = 0;
    vec_reserve(&space->slots, SLOTS);
    memset(space->slots.items, 0, SLOTS * sizeof *space->slots.items);
    size_t repeats = 0;
    for (scanner in = scanner_of(body->column[COLUMN_PAYLOAD]); scanner_more(&in);) {
        text payload = next_payload(&in);
        uint32_t *slot = &space->slots.items[ztk_hash(payload) % SLOTS];
        bool known = *slot != 0 && text_equal(space->distinct.items[*slot - 1], payload);
        ztk_bytes_varint(&space->numbers, known ? *slot : 0);
        repeats += known;
        if (!known) {
            *vec_add(&space->distinct) = payload;
            *slot = space->distinct.count;
            bytes_add(&space->payloads, payload);
        }
    }
    if (repeats < FEWEST_REPEATS)
        return;
    for (; body->count < COLUMN_REPEATS; body->count++)
        body->column[body->count] = text_of("");
    body->column[COLUMN_PAYLOAD] = bytes_text(&space->payloads);
    body->column[body->count++] = bytes_text(&space->numbers);
}

bool join_repeats(repeat_space *space, columns *body)
{
    if (body->count <= COLUMN_REPEATS || body->column[COLUMN_REPEATS].size == 0)
        return true;
    space->payloads.size = space->distinct.count = 0;
    scanner stored = scanner_of(body->column[COLUMN_PAYLOAD]);
    scanner numbers = scanner_of(body->column[COLUMN_REPEATS]);
    for (size_t count = 0; scanner_more(&numbers); count++) {
        uint64_t number = scan_varint(&numbers);
        if (number == 0)
            *vec_add(&space->distinct) = next_payload(&stored);
        if (stored.failed || number > space->distinct.count || count == BATCH_LIMIT_EVENTS ||
            space->payloads.size > BLOCK_LIMIT_BYTES)
            return false;
        bytes_add(&space->payloads, space->distinct.items[(number ? number : space->distinct.count) - 1]);
    }
    body->column[COLUMN_PAYLOAD] = bytes_text(&space->payloads);
    return !numbers.failed && scanner_left(&stored) == 0;
}

void repeat_space_free(repeat_space *space)
{
    ztk_bytes_free(&space->payloads);
    ztk_bytes_free(&space->numbers);
    vec_free(&space->distinct);
    vec_free(&space->slots);
}
