/* Two of GNU's functions on strings, for the systems that lack them. */
#ifndef ZTK_PLATFORM_TOOLS_GNU_STRINGS_H
#define ZTK_PLATFORM_TOOLS_GNU_STRINGS_H

#include <string.h>

#define memrchr gnu_memrchr
#define strchrnul gnu_strchrnul

static inline void *memrchr(const void *data, int wanted, size_t size)
{
    for (const char *at = (const char *)data + size; at != data;) {
        if (*--at == (char)wanted)
            return (void *)at;
    }
    return NULL;
}

static inline char *strchrnul(const char *string, int wanted)
{
    return (char *)string + strcspn(string, (char[]){(char)wanted, '\0'});
}

#endif
