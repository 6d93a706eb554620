/* The rows of a table that takes a replay of the trace. It is replayed once for a query, however often it is read. */
#include "base/scratch_file.h"
#include "platform/os.h"
#include "sql/tables.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

enum { IN_MEMORY_BYTES = 16 << 20, STRETCH_ROWS = 512, STRETCHES_BETWEEN_ASKING = 128 };

static void note_failure(sql_session *session, int code)
{
    if (code != 0 && !session->failed)
        session->failed = !scratch_file_failed(code, &session->error);
}

static void write_rows(sql_session *session, sql_table *table)
{
    if (table->fd < 0 && (table->fd = scratch_file_open()) < 0)
        note_failure(session, errno);
    if (!session->failed)
        note_failure(session, ztk_os_write_all(table->fd, table->rows.data, table->rows.size));
    table->written += table->rows.size;
    table->rows.size = 0;
}

void keep_row(sql_table *to, sql_row row, const void *facts, size_t size, text rest)
{
    const uint64_t numbers[] = {row.begin_ns, row.end_ns - row.begin_ns, row.site, row.track, row.zone_site + 1U,
                                row.has_end,  size + rest.size};
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        ztk_bytes_varint(&to->rows, numbers[i]);
    ztk_bytes_append(&to->rows, facts, size);
    bytes_add(&to->rows, rest);
    if (to->stretches.count == 0 || to->stretches.items[to->stretches.count - 1].count == STRETCH_ROWS)
        *vec_add(&to->stretches) = (kept_stretch){.first_ns = UINT64_MAX};
    kept_stretch *last = &to->stretches.items[to->stretches.count - 1];
    *last = (kept_stretch){to->written + to->rows.size, min_u64(last->first_ns, row.begin_ns),
                           max_u64(last->last_ns, row.end_ns), last->count + 1};
    if (to->rows.size >= IN_MEMORY_BYTES)
        write_rows(to->session, to);
}

static void replay(sql_session *session, sql_table *table)
{
    table->replayed = true;
    table->kind.replay(table);
    if (table->written == 0) {
        table->kept = bytes_text(&table->rows);
        return;
    }
    write_rows(session, table);
    ztk_bytes_free(&table->rows);
    void *mapped = session->failed ? MAP_FAILED : mmap(NULL, table->written, PROT_READ, MAP_SHARED, table->fd, 0);
    if (mapped == MAP_FAILED)
        note_failure(session, errno ? errno : EIO);
    else
        table->kept = (text){mapped, table->written};
}

/* Moves the cursor's place on, if it is at the end of a stretch, to the next that may have rows for it. */
static bool is_in_stretch(sql_cursor *c)
{
    const kept_stretch *all = c->table->stretches.items;
    while (c->at == 0 || c->place == all[c->at - 1].end) {
        if (c->at == c->table->stretches.count ||
            ((c->at + 1) % STRETCHES_BETWEEN_ASKING == 0 && trace_cancelled(c->session->trace)))
            return false;
        const kept_stretch *next = &all[c->at++];
        if (next->last_ns < c->filter.end_from_ns || next->first_ns > c->filter.begin_to_ns)
            c->place = next->end;
    }
    return true;
}

bool next_kept_row(sql_cursor *c)
{
    sql_table *table = c->table;
    if (!table->replayed)
        replay(c->session, table);
    while (c->place < table->kept.size && is_in_stretch(c)) {
        scanner in = {table->kept.data + c->place, table->kept.data + table->kept.size, false};
        c->row.begin_ns = scan_varint(&in);
        c->row.end_ns = c->row.begin_ns + scan_varint(&in);
        c->row.site = (uint32_t)scan_varint(&in);
        c->row.track = (uint32_t)scan_varint(&in);
        c->row.zone_site = (uint32_t)scan_varint(&in) - 1;
        c->row.has_end = scan_varint(&in) != 0;
        c->body = ztk_scan_sized(&in);
        c->row_id = (int64_t)c->place;
        c->place = (size_t)(in.at - table->kept.data);
        if (wants_row(c, &c->row))
            return true;
    }
    return false;
}

void free_kept_rows(sql_table *table)
{
    if (table->written > 0 && table->kept.data)
        munmap((void *)table->kept.data, table->kept.size);
    if (table->fd >= 0)
        close(table->fd);
    ztk_bytes_free(&table->rows);
    vec_free(&table->stretches);
}
