/* The rows of a table that takes a replay of the trace. It is replayed once for a query, however often it is read. */
#include "base/scratch_file.h"
#include "platform/os.h"
#include "query/sql_tables.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

enum { IN_MEMORY_BYTES = 16 << 20 };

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

bool next_kept_row(sql_cursor *c)
{
    enum { ROWS_BETWEEN_ASKING = 1 << 16 };
    sql_table *table = c->table;
    if (!table->replayed)
        replay(c->session, table);
    while (c->place < table->kept.size && (++c->at % ROWS_BETWEEN_ASKING != 0 || !trace_cancelled(c->session->trace))) {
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
}
