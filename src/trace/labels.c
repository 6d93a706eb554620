#include "trace/labels.h"

#include "format/event.h"

bool next_label(scanner *labels, trace_label *out)
{
    const char *end = scanner_more(labels) ? memchr(labels->at, '\0', scanner_left(labels)) : NULL;
    const char *sign = end ? memchr(labels->at, '=', (size_t)(end - labels->at)) : NULL;
    if (!sign)
        return false;
    *out = (trace_label){{labels->at, (size_t)(sign - labels->at)}, {sign + 1, (size_t)(end - sign - 1)}};
    labels->at = end + 1;
    return true;
}

text label_value(text labels, text key)
{
    scanner in = scanner_of(labels);
    for (trace_label label; next_label(&in, &label);) {
        if (text_equal(label.key, key))
            return label.value;
    }
    return (text){0};
}

bool add_label(bytes *labels, trace_label label)
{
    if (label_value(bytes_text(labels), label.key).data)
        return false;
    bytes_printf(labels, "%.*s=%.*s%c", (int)label.key.size, label.key.data, (int)label.value.size, label.value.data,
                 0);
    return true;
}

bool add_given_label(bytes *labels, const char *given, error *e)
{
    size_t size = strcspn(given, "=");
    if (size == 0 || given[size] != '=')
        return fail(e, "--label \"%.200s\" is not KEY=VALUE", given);
    if (strlen(given) > TEXT_LIMIT)
        return fail(e, "the label \"%.*s\" is longer than %d bytes", (int)min_u64(size, 200), given, TEXT_LIMIT);
    return add_label(labels, (trace_label){{given, size}, text_of(given + size + 1)}) ||
           fail(e, "the label \"%.*s\" is given twice", (int)size, given);
}
