#ifndef STOCK_H
#define STOCK_H

#include <stdbool.h>

enum { ITEM_KINDS = 8 };

typedef enum { SHELF_FRONT = 1, SHELF_BACK = 2, SHELF_CELLAR = 10 } shelf;

/* False if the item was sold out, and had to be ordered. */
bool stock_take(int item);

#endif
