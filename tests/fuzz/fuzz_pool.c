/* A pool that its program has overwritten, as the recorder reads it.
 *
 * The input is a list of edits to a small, sound pool: each a word's index in two bytes, a byte that picks which of its
 * bytes change, and those bytes. An edit that changes none has the drain make a pass. */
#include "fuzz.h"

#include "drain/drain.h"
#include "trace/writer.h"

static const pool_shape shape = {.writers = 2, .arena_bytes = SMALL_CHUNK_BYTES, .spare_chunks = 2};

static uint64_t *put(uint64_t *at, word_kind kind, uint32_t site, uint32_t ticks)
{
    *at = (uint64_t)ticks << 32 | tag_of(0, site) | kind;
    return at + 1;
}

static uint64_t *put_sized(uint64_t *at, word_kind kind, uint32_t ticks, const void *data, uint32_t size)
{
    *put(at, kind, POOL_FIRST_SITE, ticks) = size;
    memcpy(at + 2, data, size);
    return at + sized_record_bytes(size) / sizeof *at;
}

static uint64_t *put_every_kind(uint64_t *at, uint32_t ticks, chunk_start start)
{
    static const word_kind plain[] = {WORD_BEGIN, WORD_BEGIN,  WORD_END,      WORD_END_AGAIN, WORD_FRAME,
                                      WORD_BEGIN, WORD_UNWIND, WORD_SNAPSHOT, WORD_BEGIN,     WORD_STALL};
    uint64_t *first = at;
    at = put_sized(at, WORD_CHUNK_START, ticks, &start, sizeof start);
    put(first, WORD_CHUNK_START, 1, ticks);
    /* Enough in a row, and uneven enough, for the loop that takes only zones. */
    for (size_t i = 0; i < 200; i++)
        at = put(at, i % 7 % 3 == 0 || i % 7 == 1 ? WORD_BEGIN : WORD_END, POOL_FIRST_SITE, ++ticks);
    for (size_t i = 0; i < COUNT_OF(plain); i++)
        at = put(at, plain[i], POOL_FIRST_SITE, ticks += 10);
    for (word_kind kind = WORD_BEGIN_NAMED; kind <= WORD_SYSTEM_THREAD_NAME; kind++)
        at = put_sized(at, kind, ticks += 10, "some text", 9);
    const word_kind with_number[] = {word_for_event(EVENT_PLOT), word_for_event(EVENT_LINK), WORD_END_OUTER,
                                     WORD_FIBER_ENTER};
    for (size_t i = 0; i < COUNT_OF(with_number); i++, at += 2)
        *put(at, with_number[i], POOL_FIRST_SITE, ticks += 10) = 1;
    at = put(at, WORD_BEGIN, POOL_FIRST_SITE, ticks += 10);
    at = put(at, WORD_FIBER_LEAVE, 0, ticks + 10);
    return at;
}

/* Each writer has two chunks. The second follows a gap. */
static void fill_pool(const pool *p)
{
    p->header->facts = (pool_facts){.magic = POOL_MAGIC, .version = POOL_VERSION, .shape = shape};
    p->header->writers_used = shape.writers;
    *(uint32_t *)pool_at(p, p->layout.small_bits) = 0xF;
    *(pool_site *)pool_at(p, p->layout.arena + POOL_FIRST_SITE * ARENA_UNIT_BYTES) = (pool_site){.name_size = 4};
    for (uint32_t i = 0; i < shape.writers; i++) {
        uint32_t chunk = p->layout.small_chunks + 2 * i * SMALL_CHUNK_BYTES;
        put(put_every_kind(pool_at(p, chunk), 1000, (chunk_start){0}), WORD_LINK, 0, chunk + SMALL_CHUNK_BYTES);
        uint64_t *end = put_every_kind(pool_at(p, chunk + SMALL_CHUNK_BYTES), 2000, (chunk_start){0, 1, 2, 1500, 3});
        pool_writer *w = pool_writer_at(p, i);
        w->state = WRITER_LIVE + i;
        w->thread_id = 1 + i;
        w->drained = chunk - pool_writer_offset(p, i);
        w->cursor = (uint32_t)((char *)end - (char *)w);
    }
}

/* Returns what is left of the input after the next pass is asked for. */
static scanner edit_pool(const pool *p, scanner in)
{
    for (text edit; (edit = ztk_scan_bytes(&in, 3)).size && edit.data[2];) {
        uint32_t word = ((uint32_t)(uint8_t)edit.data[0] | (uint32_t)(uint8_t)edit.data[1] << 8) % (p->layout.size / 8);
        for (uint32_t i = 0; i < 8; i++) {
            text byte = ztk_scan_bytes(&in, (uint8_t)edit.data[2] >> i & 1);
            memcpy(pool_at(p, word * 8 + i), byte.data, byte.size);
        }
    }
    return in;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    pool made = {.shape = shape};
    ztk_pool_layout(shape, &made.layout);
    made.header = memset(aligned_alloc(64, made.layout.size), 0, made.layout.size);
    fill_pool(&made);
    scanner in = edit_pool(&made, scanner_of((text){(const char *)data, size}));

    pool p;
    pool_facts facts;
    if (ztk_pool_open(&p, &facts, made.header, made.layout.size)) {
        static drain d;
        int fd = file_in_memory(text_of(""));
        trace_writer *w = trace_writer_open(fd, (index_shape){20, 2, 2, 1000});
        ztk_drain_open(&d, trace_writer_sink(w), 1, true);
        source s;
        ztk_source_open(&s, &d, &p, &facts, (source_options){.session = 1});
        for (int passes = 0; passes < 8 && (passes == 0 || scanner_more(&in)); passes++) {
            ztk_source_pass(&s);
            if (passes % 2)
                ztk_source_flush(&s);
            in = edit_pool(&made, in);
        }
        ztk_source_finish(&s);
        ztk_drain_end(&d, d.recording.start_ns);
        ztk_drain_free(&d);
        trace_writer_end(w, TRACE_WHOLE);
        trace_writer_free(w);
        expect_sound_trace(fd);
    }
    free(made.header);
    return 0;
}
