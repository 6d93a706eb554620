/* words PAGES: counts the different words in pages of made-up text. gate.sh keeps it from getting slower. */
#include <zonetick.h>

#include <stdio.h>
#include <stdlib.h>

enum { WORDS = 2000, PAGE_WORDS = 5000, SLOTS = 16384 };

ZTK_COUNTER(probes);

static unsigned page[PAGE_WORDS];
static unsigned table[SLOTS];

static void write_page(unsigned seed)
{
    ZTK_FUNCTION();
    for (int i = 0; i < PAGE_WORDS; i++) {
        seed = seed * 1664525 + 1013904223;
        page[i] = 1 + (seed >> 8) % WORDS;
    }
}

static unsigned slot_of(unsigned word)
{
    return word * 2654435761U % SLOTS;
}

static long count_words(void)
{
    ZTK_FUNCTION();
    long fresh = 0;
    for (int i = 0; i < PAGE_WORDS; i++) {
        unsigned slot = slot_of(page[i]);
        for (;; slot = (slot + 1) % SLOTS) {
            ZTK_COUNT(probes);
            if (table[slot] == 0 || table[slot] == page[i])
                break;
        }
        fresh += table[slot] == 0;
        table[slot] = page[i];
    }
    return fresh;
}

int main(int argc, char **argv)
{
    long pages = argc > 1 ? strtol(argv[1], NULL, 10) : 200;
    long different = 0;
    for (long i = 0; i < pages; i++) {
        ZTK_ZONE("page");
        write_page((unsigned)i);
        different += count_words();
    }
    printf("%ld different words\n", different);
    return 0;
}
