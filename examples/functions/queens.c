/* Counts the ways to put N queens on a board so that none attacks another. It has no zones. */
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { LARGEST_BOARD = 16 };

static bool attacks(int column, int other, int rows_apart)
{
    return column == other || abs(column - other) == rows_apart;
}

static bool is_safe(const int *columns, int row, int column)
{
    for (int earlier = 0; earlier < row; earlier++) {
        if (attacks(column, columns[earlier], row - earlier))
            return false;
    }
    return true;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static long place_from(int *columns, int row, int size)
{
    long ways = row == size;
    for (int column = 0; row < size && column < size; column++) {
        if (is_safe(columns, row, column)) {
            columns[row] = column;
            ways += place_from(columns, row + 1, size);
        }
    }
    return ways;
}

static void solve(int size)
{
    int columns[LARGEST_BOARD] = {0};
    printf("%d queens: %ld ways\n", size, place_from(columns, 0, size));
}

int main(int argc, char **argv)
{
    long largest = argc > 1 ? strtol(argv[1], NULL, 10) : 8;
    for (int size = 4; size <= largest && size <= LARGEST_BOARD; size++)
        solve(size);
    return 0;
}
