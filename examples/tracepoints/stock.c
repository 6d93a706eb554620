/* This file's tracepoints are declared where they are used, for `zonetick scan`. */
#include "stock.h"

#define ZTK_TRACE_DEFINE
#include "stock_tracepoints.h"

ZTK_TRACE_METADATA(stock, "ENUM { AUTO } shelf;")
ZTK_TRACE_POINT(stock, sold_out, int item)

static int left[ITEM_KINDS];

static void ZTK_TRACE_INSTRUMENT(stock) fetch(int item, shelf from)
{
    ZTK_TRACE_SCOPE(fetch, item, from);
    for (volatile int step = 0; step < 2000 * (int)from;)
        step = step + 1;
    left[item]--;
}

bool stock_take(int item)
{
    bool in_stock = left[item] > 0;
    if (!in_stock) {
        ZTK_TRACE(sold_out, item);
        left[item] = 25;
    }
    fetch(item, !in_stock ? SHELF_CELLAR : item % 2 ? SHELF_BACK : SHELF_FRONT);
    return in_stock;
}
