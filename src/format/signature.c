#include "format/signature.h"

/* The "::" before the function's own name, or NULL. gcc writes a lambda's operator() as <lambda(int)>. */
static const char *find_own_name(const char *signature, text function)
{
    bool may_be_lambda = text_equal(function, text_of("operator()"));
    for (const char *at = signature; (at = strstr(at, "::")); at += 2) {
        if ((may_be_lambda && strncmp(at, "::<lambda", 9) == 0) ||
            (strncmp(at + 2, function.data, function.size) == 0 && strchr("(", at[2 + function.size])))
            return at;
    }
    return NULL;
}

/* Where the bracket opens that closes just before `end`. */
static const char *before_brackets(const char *start, const char *end)
{
    int depth = 0;
    do {
        end--;
        depth += (strchr(")>]}", *end) != NULL) - (strchr("(<[{", *end) != NULL);
    } while (depth > 0 && end > start);
    return end;
}

text ztk_qualified_function(const char *signature, text function, char *space, size_t capacity)
{
    const char *end = signature && function.size < capacity ? find_own_name(signature, function) : NULL;
    if (!end)
        return text_of("");
    char *name = memcpy(space + capacity - function.size, function.data, function.size);
    const char *bare = name;
    /* Backwards, a scope at a time. One that is anonymous is all brackets. */
    for (;;) {
        if (end - signature > 7 && memcmp(end - 7, ") const", 7) == 0)
            end -= 6;
        while (end > signature && strchr(")>]}", end[-1]))
            end = before_brackets(signature, end);
        const char *start = end;
        while (start > signature && !strchr(" :*&(", start[-1]))
            start--;
        size_t size = (size_t)(end - start);
        if (size + 2 > (size_t)(name - space))
            break;
        if (size > 0) {
            name = memcpy(name - size - 2, start, size);
            name[size] = name[size + 1] = ':';
        }
        if (start - signature < 2 || start[-1] != ':')
            break;
        end = start - 2;
    }
    return name < bare ? (text){name, (size_t)(space + capacity - name)} : text_of("");
}
