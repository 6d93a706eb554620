#include "query/reports/labels.h"

#include "base/scratch_file.h"
#include "base/vec.h"

#include <inttypes.h>
#include <unistd.h>

enum {
    LABEL_LIMIT = 100000,
    WHOLE_LIMIT_BYTES = 8 << 20,
    KEPT_BYTES = 96,
    SHORTENED_BYTES = KEPT_BYTES + 16,
    SIZE_BITS = 24
};

/* Leaves it whole in `space` if the file does not take it. */
static void shorten(label_table *t, text label)
{
    t->space.size = KEPT_BYTES;
    bytes_printf(&t->space, "%016" PRIx64, ztk_hash(label));
    uint64_t key = ztk_hash(bytes_text(&t->space));
    if (map_get(&t->places, key) || t->numbers.count >= LABEL_LIMIT)
        return;
    if (pwrite(t->fd, label.data, label.size, (off_t)t->file_bytes) == (ssize_t)label.size) {
        map_set(&t->places, key, t->file_bytes << SIZE_BITS | label.size);
        t->file_bytes += label.size;
    } else {
        t->space.size = 0;
        bytes_add(&t->space, label);
    }
}

uint32_t label_number(label_table *t, text label)
{
    t->space.size = 0;
    bytes_add(&t->space, label);
    if (t->has_file && label.size >= SHORTENED_BYTES && label.size >> SIZE_BITS == 0)
        shorten(t, label);
    text key = {bytes_c_string(&t->space), t->space.size + 1};
    if (t->numbers.count >= LABEL_LIMIT && ztk_intern_find(&t->numbers, key) == 0)
        key = (text){"(all others)", sizeof "(all others)"};
    uint32_t number = ztk_intern(&t->numbers, key);
    t->overflowed = !t->restarted &&
                    (t->numbers.count >= LABEL_LIMIT || (t->may_shorten && t->numbers.keys.size > WHOLE_LIMIT_BYTES));
    return number;
}

void label_table_restart(label_table *t)
{
    ztk_intern_free(&t->numbers);
    t->overflowed = false;
    t->restarted = true;
    t->has_file = t->may_shorten && (t->fd = scratch_file_open()) >= 0;
}

text label_text(const label_table *t, uint32_t number)
{
    text key = ztk_intern_key(&t->numbers, number);
    return (text){key.data, key.size - 1};
}

text whole_label(void *table, text label)
{
    label_table *t = table;
    uint64_t place = label.size == SHORTENED_BYTES ? map_get(&t->places, ztk_hash(label)) : 0;
    size_t size = (size_t)(place % (1U << SIZE_BITS));
    t->space.size = 0;
    if (place == 0 || !bytes_reserve(&t->space, size) ||
        pread(t->fd, t->space.data, size, (off_t)(place >> SIZE_BITS)) != (ssize_t)size)
        return label;
    return (text){t->space.data, size};
}

void label_table_free(label_table *t)
{
    if (t->has_file)
        close(t->fd);
    ztk_intern_free(&t->numbers);
    map_free(&t->places);
    ztk_bytes_free(&t->space);
}
