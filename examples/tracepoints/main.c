/* A shop with typed tracepoints. Which way of paying is slow, and which items sell out?
 *
 *   zonetick record -o shop.ztk -- ./shop
 *   zonetick stats shop.ztk --name checkout --by payment
 *   zonetick stats shop.ztk --of tracepoints --name sold_out --by item */
#include "stock.h"

#define ZTK_TRACE_DEFINE
#include "shop_tracepoints.h"

#include <stdio.h>

typedef enum { CASH, CARD, VOUCHER } payment;

enum { ORDERS = 300, MOST_ITEMS = 4 };

static double checkout(unsigned id, payment way, const int *items, size_t count)
{
    double total = 0;
    bool complete = true;
    ZTK_TRACE(checkout_entry, id, way);
    for (size_t i = 0; i < count; i++) {
        complete &= stock_take(items[i]);
        total += 2.5 * (items[i] + 1);
    }
    for (volatile int step = 0; step < (way == VOUCHER ? 90000 : 5000);)
        step = step + 1;
    ZTK_TRACE(checkout_exit, total, complete);
    return total;
}

int main(void)
{
    static const char *const customers[] = {"kiosk", "web", "telephone"};
    double takings = 0;
    for (unsigned id = 1; id <= ORDERS; id++) {
        int items[MOST_ITEMS];
        size_t count = 1 + id % MOST_ITEMS;
        for (size_t i = 0; i < count; i++)
            items[i] = (int)((id + i) * (id + i) / 3 % ITEM_KINDS);
        ZTK_TRACE(order_placed, id, customers[id / 7 % 3], items, count, id / 5 % 4);
        takings += checkout(id, (payment)(id % 3), items, count);
    }
    printf("%d orders, for %.2f\n", ORDERS, takings);
    return 0;
}
