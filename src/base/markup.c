#include "base/markup.h"

#include "base/escape.h"

#define WORD_JOINER "&#8288;"

/* A code host makes mentions, references and links even of escaped text, unless something stands in between. */
static bool starts_link(const char *at)
{
    return *at == '@' || *at == '#' || strncmp(at, "://", 3) == 0 || strncmp(at, "www.", 4) == 0;
}

void escape_markdown(bytes *out, text t)
{
    bytes plain = {0};
    escape_terminal(&plain, t);
    for (const char *at = bytes_c_string(&plain); *at; at++) {
        bytes_printf(out, "%s%c%s", strchr("\\`*_[]<>|~&#$!", *at) ? "\\" : "", *at,
                     starts_link(at) ? WORD_JOINER : "");
    }
    ztk_bytes_free(&plain);
}

void escape_xml(bytes *out, text t)
{
    bytes plain = {0};
    escape_terminal(&plain, t);
    for (const char *at = bytes_c_string(&plain); *at; at++) {
        if (strchr("<>&\"", *at)) {
            bytes_printf(out, "&#%d;", *at);
        } else if (strncmp(at, "\xEF\xBF\xBE", 3) == 0 || strncmp(at, "\xEF\xBF\xBF", 3) == 0) {
            /* XML has no way to hold U+FFFE or U+FFFF. */
            bytes_add(out, text_of("\xEF\xBF\xBD"));
            at += 2;
        } else {
            bytes_add(out, (text){at, 1});
        }
    }
    ztk_bytes_free(&plain);
}
