/* SQL over an open trace, in place, through SQLite's virtual tables. It can read nothing else, and write nothing.
 * docs/sql.md describes the tables. Times in them are as people see them: nanoseconds from the trace's time 0. */
#ifndef ZTK_SQL_SQL_H
#define ZTK_SQL_SQL_H

#include "query/reports/omissions.h"

typedef enum { SQL_NULL, SQL_INTEGER, SQL_REAL, SQL_TEXT } sql_type;

/* A blob is given as text, in hexadecimal. */
typedef struct {
    sql_type type;
    union {
        int64_t integer;
        double real;
        text text;
    };
} sql_value;

/* What they are given lasts until they return. */
typedef struct {
    void (*columns)(void *context, const char *const *names, size_t count); /* once, before any row */
    bool (*row)(void *context, const sql_value *values, size_t count);      /* false to have no more */
    /* May be NULL. It is asked every few milliseconds of work, on the query's thread; true ends the query. */
    bool (*cancelled)(void *context);
    void *context;
    omissions *omitted; /* may be NULL; else it gets those of each report that the query reads */
} sql_listener;

typedef enum {
    SQL_DONE,      /* also when `row` wanted no more */
    SQL_REFUSED,   /* the query is wrong, is not one statement, or does more than read */
    SQL_FAILED,    /* on the way, perhaps after some rows */
    SQL_CANCELLED, /* likewise */
} sql_outcome;

/* Runs one statement. For all outcomes but the first, the error says why.
 * `SELECT * FROM schema` lists the tables' columns: table_name, column_name, type, description. */
sql_outcome sql_query(trace *t, text statement, const sql_listener *to, error *e);

#endif
