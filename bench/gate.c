/* gate [ZONE [EVERY]]: a small service on SQLite and zstd, to measure how often `zonetick diff` is wrong.
 *
 * The zone that is named takes a fifth longer: in each call, or all of that in one call of EVERY. */
#include <zonetick.h>

#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <zstd.h>

enum { ROWS = 20000, REQUESTS = 1500 };

static sqlite3 *database;
static const char *slower_zone = "";
static long every = 1;
static char page[1 << 14];
static size_t page_size;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void run_statement(const char *text, long key)
{
    sqlite3_stmt *statement;
    {
        ZTK_ZONE("prepare");
        if (sqlite3_prepare_v2(database, text, -1, &statement, NULL) != SQLITE_OK)
            abort();
    }
    {
        ZTK_ZONE("bind");
        sqlite3_bind_int64(statement, 1, key);
    }
    while (sqlite3_step(statement) == SQLITE_ROW) {
        size_t size = (size_t)sqlite3_column_bytes(statement, 0);
        if (size > 0 && page_size + size <= sizeof page) {
            memcpy(page + page_size, sqlite3_column_text(statement, 0), size);
            page_size += size;
        }
    }
    ZTK_ZONE("finalize");
    sqlite3_finalize(statement);
}

static void compress_page(void)
{
    static ZSTD_CCtx *context;
    static char packed[2 * sizeof page];
    context = context ? context : ZSTD_createCCtx();
    ZSTD_compressCCtx(context, packed, sizeof packed, page, page_size, 3);
    page_size = 0;
}

static void do_step(const char *name, const char *statement, long key, long request)
{
    ZTK_ZONE_DYNAMIC(name, strlen(name));
    double start = now();
    if (statement)
        run_statement(statement, key);
    else
        compress_page();
    double end = now();
    if (strcmp(name, slower_zone) == 0 && request % every == 0) {
        while (now() < end + (end - start) * (double)every / 5)
            continue;
    }
}

int main(int count, char **words)
{
    slower_zone = count > 1 ? words[1] : "";
    every = count > 2 ? strtol(words[2], NULL, 10) : 1;
    sqlite3_open(":memory:", &database);
    {
        ZTK_ZONE("load");
        run_statement("CREATE TABLE items(id INTEGER PRIMARY KEY, owner INTEGER, name TEXT)", 0);
        run_statement("CREATE INDEX by_owner ON items(owner)", 0);
        run_statement("WITH RECURSIVE n(i) AS (VALUES(1) UNION ALL SELECT i + 1 FROM n WHERE i < ?) "
                      "INSERT INTO items SELECT i, i * 7919 % 1000, printf('item %d of %x', i, i * 2654435761) FROM n",
                      ROWS);
    }
    for (long i = 0; i < REQUESTS; i++) {
        ZTK_ZONE("request");
        long key = i * 104729 % ROWS;
        do_step("lookup", "SELECT name FROM items WHERE id = ?", key, i);
        do_step("list", "SELECT name FROM items WHERE owner = ? % 1000 ORDER BY name", key, i);
        do_step("search", "SELECT name FROM items WHERE id BETWEEN ?1 AND ?1 + 300 AND name LIKE '%1a%'", key, i);
        do_step("update", "UPDATE items SET owner = (owner + 1) % 1000 WHERE id BETWEEN ?1 AND ?1 + 5", key, i);
        do_step("compress", NULL, key, i);
    }
    return sqlite3_close(database);
}
