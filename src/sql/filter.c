/* From a query's conditions on time, thread, name and id to the blocks that have to be read. */
#include "sql/tables.h"

#include <math.h>

/* A plan is two letters for each condition: what its column holds, and one of these. */
enum { IS = '=', FROM = '>', TO = '<', IN = 'i', LIKE = 'l', GLOB = 'g', FIRST_LETTER = 'A' };

/* Of a table of metadata, whose first column is its id. */
static bool is_key(const sql_table *table, int holds)
{
    return !table->kind.kinds && !table->kind.replay && holds == table->kind.columns[0].holds;
}

/* SQLite does not tell a table the collation of an IN. One that is taken whole, it checks again for itself. Before
 * 3.38, an IN cannot even be told from an =. */
#if SQLITE_VERSION_NUMBER >= 3038000
static char test_of_text(sqlite3_index_info *plan, int i)
{
    if (sqlite3_vtab_in(plan, i, 1))
        return IN;
    return i < 32 && sqlite3_stricmp(sqlite3_vtab_collation(plan, i), "BINARY") == 0 ? IS : 0;
}
#else
#define test_of_text(plan, i) 0
#define sqlite3_vtab_in_first(list, value) SQLITE_ERROR
#define sqlite3_vtab_in_next(list, value) SQLITE_ERROR
#endif

static char test_for(const sql_table *table, int holds, sqlite3_index_info *plan, int i)
{
    int op = plan->aConstraint[i].op;
    bool is_time = holds >= HOLDS_BEGIN && holds <= HOLDS_TIME;
    bool is_text = holds == HOLDS_NAME || holds == HOLDS_THREAD;
    if (!plan->aConstraint[i].usable || holds > HOLDS_PID ||
        !(table->kind.kinds || table->kind.replay || is_key(table, holds)))
        return 0;
    if (op == SQLITE_INDEX_CONSTRAINT_EQ)
        return (char)(is_text ? test_of_text(plan, i) : IS);
    if (is_time && (op == SQLITE_INDEX_CONSTRAINT_GT || op == SQLITE_INDEX_CONSTRAINT_GE))
        return FROM;
    if (is_time && (op == SQLITE_INDEX_CONSTRAINT_LT || op == SQLITE_INDEX_CONSTRAINT_LE))
        return TO;
    if (holds == HOLDS_NAME && (op == SQLITE_INDEX_CONSTRAINT_LIKE || op == SQLITE_INDEX_CONSTRAINT_GLOB))
        return op == SQLITE_INDEX_CONSTRAINT_LIKE ? LIKE : GLOB;
    return 0;
}

/* Guesses, which only have to rank the ways of joining two tables. */
static double rows_to_expect(const sql_table *table)
{
    if (table->kind.kinds & KIND_BIT(EVENT_END))
        return table->kind.columns == frames_table.columns ? 1e5 : 1e8;
    return table->kind.kinds || table->kind.replay ? 1e6 : 1e2;
}

int plan_filter(const sql_table *table, sqlite3_index_info *plan)
{
    bytes letters = {0};
    double rows = rows_to_expect(table);
    double read = rows;
    unsigned bounds = 0;
    for (int i = 0; i < plan->nConstraint; i++) {
        int column = plan->aConstraint[i].iColumn;
        int holds = column < 0 ? HOLDS_ITS_OWN : table->kind.columns[column].holds;
        char test = test_for(table, holds, plan, i);
        if (!test)
            continue;
        bytes_printf(&letters, "%c%c", FIRST_LETTER + holds, test);
        plan->aConstraintUsage[i].argvIndex = (int)letters.size / 2;
        if (holds <= HOLDS_PARENT_ID || is_key(table, holds))
            read = fmin(read, holds == HOLDS_PARENT_ID ? 30 : 1);
        else if (holds <= HOLDS_TIME)
            bounds |= test == IS ? 3U : test == FROM ? 1U : 2U;
        else
            rows /= 10;
    }
    double share = bounds == 3 ? 1e-5 : bounds ? 0.5 : 1;
    rows = fmax(1, fmin(read, rows * share));
    plan->estimatedRows = (sqlite3_int64)rows;
    plan->estimatedCost = rows + fmin(read, rows_to_expect(table) * share) / 10;
    plan->idxStr = sqlite3_mprintf("%s", bytes_c_string(&letters));
    plan->needToFreeIdxStr = 1;
    ztk_bytes_free(&letters);
    return plan->idxStr ? SQLITE_OK : SQLITE_NOMEM;
}

/* ---- The values of the conditions. One of an unusual type narrows nothing, and is left to SQLite. ---- */

static uint64_t time_of(const trace *t, sqlite3_value *value, char test)
{
    const int64_t far_ns = (int64_t)TIME_LIMIT_NS;
    int64_t ns = sqlite3_value_int64(value);
    ns = ns > far_ns ? far_ns : ns < -far_ns ? -far_ns : ns;
    if (sqlite3_value_type(value) == SQLITE_FLOAT)
        ns += test == FROM ? -1 : 1;
    ns += (int64_t)t->start_ns - 1;
    return ns < 0 ? 0 : (uint64_t)ns + 1;
}

static void narrow_time(sql_cursor *c, int holds, char test, sqlite3_value *value)
{
    sql_filter *f = &c->filter;
    uint64_t from_ns = test == TO ? 0 : time_of(c->session->trace, value, FROM);
    uint64_t to_ns = test == FROM ? UINT64_MAX : time_of(c->session->trace, value, TO);
    f->end_from_ns = max_u64(f->end_from_ns, from_ns);
    f->begin_to_ns = min_u64(f->begin_to_ns, to_ns);
    if (holds != HOLDS_END)
        f->begin_from_ns = max_u64(f->begin_from_ns, from_ns);
    if (holds != HOLDS_BEGIN)
        f->end_to_ns = min_u64(f->end_to_ns, to_ns);
}

static void narrow_number(sql_filter *f, int holds, int64_t number)
{
    int64_t *const places[] = {[HOLDS_ID] = &f->id,       [HOLDS_PARENT_ID] = &f->parent_id, [HOLDS_SITE] = &f->site,
                               [HOLDS_TRACK] = &f->track, [HOLDS_THREAD_ID] = &f->thread_id, [HOLDS_PID] = &f->pid};
    f->impossible |= holds <= HOLDS_PARENT_ID && number <= 0;
    if (places[holds])
        *places[holds] = number;
}

static void narrow_by_pattern(sql_cursor *c, char test, text pattern)
{
    const intern_table *names = &c->session->store.names;
    bytes *spelt = &c->session->spelt;
    spelt->size = 0;
    bytes_printf(spelt, "%c%s", test, pattern.data);
    c->filter.names = &c->matches;
    if (text_equal(bytes_text(spelt), bytes_text(&c->pattern)))
        return;
    c->pattern.size = c->matches.size = 0;
    bytes_add(&c->pattern, bytes_text(spelt));
    for (uint32_t name = 0; name <= names->count; name++) {
        spelt->size = 0;
        bytes_add(spelt, name ? ztk_intern_key(names, name) : text_of(""));
        const char *chars = bytes_c_string(spelt);
        char matches = (char)((test == LIKE ? sqlite3_strlike(pattern.data, chars, 0)
                                            : sqlite3_strglob(pattern.data, chars)) == 0);
        ztk_bytes_append(&c->matches, &matches, 1);
    }
}

/* Texts that any of SQLite's collations takes for equal have the same hash. */
static uint64_t loose_hash(text t)
{
    uint64_t hash = 0;
    const char *nul = memchr(t.data, '\0', t.size);
    for (t.size = nul ? (size_t)(nul - t.data) : t.size; t.size > 0 && t.data[t.size - 1] == ' ';)
        t.size--;
    for (size_t i = 0; i < t.size; i++)
        hash = hash * 1000003 + (uint8_t)(t.data[i] | ' ');
    return hash;
}

static void narrow_by_list(sql_cursor *c, int holds, sqlite3_value *list)
{
    sql_filter *f = &c->filter;
    map wanted = {0};
    sqlite3_value *value = NULL;
    int status = sqlite3_vtab_in_first(list, &value);
    for (; status == SQLITE_OK && value; status = sqlite3_vtab_in_next(list, &value))
        map_set(&wanted, loose_hash(text_of((const char *)sqlite3_value_text(value))), 1);
    if (status == SQLITE_DONE && holds == HOLDS_THREAD && f->threads.count == 0) {
        f->impossible |= wanted.count == 0;
        f->threads = wanted;
        return;
    }
    if (status == SQLITE_DONE && holds == HOLDS_NAME && !f->names) {
        const intern_table *names = &c->session->store.names;
        f->names = &c->matches;
        c->pattern.size = c->matches.size = 0;
        for (uint32_t name = 0; name <= names->count; name++) {
            char matches = (char)map_get(&wanted, loose_hash(name ? ztk_intern_key(names, name) : text_of("")));
            ztk_bytes_append(&c->matches, &matches, 1);
        }
    }
    map_free(&wanted);
}

static void narrow_text(sql_cursor *c, int holds, char test, sqlite3_value *value)
{
    enum { LONGEST_PATTERN = 200 };
    sql_filter *f = &c->filter;
    text given = {(const char *)sqlite3_value_text(value), (size_t)sqlite3_value_bytes(value)};
    if (!given.data)
        return;
    if (holds == HOLDS_THREAD) {
        map_free(&f->threads);
        map_set(&f->threads, loose_hash(given), 1);
    } else if (test == IS) {
        f->name = ztk_intern_find(&c->session->store.names, given);
        f->impossible |= f->name == 0;
    } else if (given.size <= LONGEST_PATTERN && !f->names) {
        narrow_by_pattern(c, test, given);
    }
}

void read_filter(sql_cursor *c, const char *plan, sqlite3_value **values)
{
    map_free(&c->filter.threads);
    c->filter = (sql_filter){
        .begin_to_ns = UINT64_MAX, .end_to_ns = UINT64_MAX, .site = -1, .track = -1, .thread_id = -1, .pid = -1};
    for (; plan && *plan; plan += 2, values++) {
        int holds = plan[0] - FIRST_LETTER;
        int type = sqlite3_value_type(*values);
        bool is_text = holds == HOLDS_NAME || holds == HOLDS_THREAD;
        if (plan[1] == IN)
            narrow_by_list(c, holds, *values);
        else if (type == SQLITE_NULL)
            c->filter.impossible = true;
        else if (is_text && type == SQLITE_TEXT)
            narrow_text(c, holds, plan[1], *values);
        else if (holds >= HOLDS_BEGIN && holds <= HOLDS_TIME && (type == SQLITE_INTEGER || type == SQLITE_FLOAT))
            narrow_time(c, holds, plan[1], *values);
        else if (!is_text && type == SQLITE_INTEGER)
            narrow_number(&c->filter, holds, sqlite3_value_int64(*values));
    }
    if (c->filter.site >= 0 && c->filter.site < SITE_LIMIT && c->filter.name == 0)
        c->filter.name = store_name_of(&c->session->store, (uint32_t)c->filter.site);
}

/* ---- What passes ---- */

static bool wants_track(const sql_cursor *c, uint32_t id)
{
    const sql_filter *f = &c->filter;
    const catalog *all = &c->session->trace->catalog;
    const track_record *track = catalog_track(all, id);
    return (f->track < 0 || f->track == id) && (f->thread_id < 0 || (uint64_t)f->thread_id == track->system_id) &&
           (f->pid < 0 || (uint64_t)f->pid == catalog_process(all, track->process)->pid) &&
           (f->threads.count == 0 || map_get(&f->threads, loose_hash(track->name))) &&
           (!c->table->kind.takes_track || c->table->kind.takes_track(track));
}

static bool wants_name(const sql_filter *f, uint32_t name)
{
    return (f->name == 0 || f->name == name) && (!f->names || f->names->data[name]);
}

bool wants_row(const sql_cursor *c, const sql_row *row)
{
    const sql_filter *f = &c->filter;
    return row->begin_ns >= f->begin_from_ns && row->begin_ns <= f->begin_to_ns && row->end_ns >= f->end_from_ns &&
           row->end_ns <= f->end_to_ns &&
           ((f->name == 0 && !f->names) || wants_name(f, store_name_of(&c->session->store, row->site))) &&
           (c->block || wants_track(c, row->track));
}

static int ascending(const void *a, const void *b)
{
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

static bool may_have_name(sql_cursor *c, const listed_block *block)
{
    const sql_filter *f = &c->filter;
    const listed_node *node = f->name || f->names ? store_names_near(&c->session->store, block) : NULL;
    if (!node)
        return true;
    if (f->name && node->names.count > 0)
        return bsearch(&f->name, node->names.items, node->names.count, sizeof f->name, ascending) != NULL;
    vec_each (const uint32_t, name, &node->names) {
        if (wants_name(f, *name))
            return true;
    }
    return false;
}

bool next_block(sql_cursor *c)
{
    const sql_filter *f = &c->filter;
    block_store *store = &c->session->store;
    store_let_go(c->block);
    c->block = NULL;
    while (!c->block && c->place < store->list.count) {
        const listed_block *block = &store->list.items[c->place++];
        const extent *e = &block->extent;
        if (e->last_ns >= f->end_from_ns && e->first_ns <= f->end_to_ns && e->reach_ns <= f->begin_to_ns &&
            e->kinds & c->table->kind.kinds && wants_track(c, e->track) && may_have_name(c, block))
            c->block = store_take(store, (uint32_t)c->place - 1);
    }
    return c->block != NULL;
}
