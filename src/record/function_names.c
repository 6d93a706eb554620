#include "record/function_names.h"

#include "format/signature.h"

#include <ctype.h>
#include <stdatomic.h>
#include <stdio.h>

#define THUNK_WORDS "virtual thunk to "

static _Atomic bool named_any;

static bool is_in_name(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '~' || c == '$' || (unsigned char)c >= 0x80;
}

/* An operator's name holds brackets and spaces that are no part of the grammar around it. */
static const char *end_of_name(const char *at)
{
    const char *end = at;
    while (is_in_name(*end))
        end++;
    if (!text_equal((text){at, (size_t)(end - at)}, text_of("operator")))
        return end;
    if (strncmp(end, "()", 2) == 0 || strncmp(end, "[]", 2) == 0)
        return end + 2;
    return end + (*end == ' ' || *end == '"' ? strcspn(end, "(") : strspn(end, "+-*/%^&|~!=<>,"));
}

/* The last name outside all brackets that has parameters; or failing that, the last of all. */
static text own_name(const char *signature)
{
    text last = text_of(signature);
    text own = {0};
    int depth = 0;
    for (const char *at = signature; *at;) {
        const char *end = end_of_name(at);
        if (end > at && depth == 0)
            last = (text){at, (size_t)(end - at)};
        if (*at == '(' && depth == 0 && at > signature && at[-1] != ':' && at[-1] != ' ')
            own = last;
        if (end == at)
            depth += (strchr("(<[{", *at) != NULL) - (strchr(")>]}", *at) != NULL && depth > 0);
        at = end > at ? end : at + 1;
    }
    return own.data ? own : last;
}

/* clang calls a lambda's class $_1. In brackets, it is a scope with no name, as gcc's is. */
static void hide_lambdas(char *signature)
{
    for (char *at = signature; (at = strstr(at, "$_")); at++) {
        size_t digits = strspn(at + 2, "0123456789");
        if (digits > 0 && at[2 + digits] == ':') {
            at[0] = '{';
            at[1 + digits] = '}';
        }
    }
}

static site_record module_of(const site_record *unnamed)
{
    return (site_record){.kind = SITE_MODULE, .function = unnamed->function, .file = unnamed->file};
}

static site_record site_of_frame(const source_frame *frame, char space[2 * TEXT_LIMIT])
{
    site_record site = {
        .line = frame->line, .color = NAMED_FUNCTION_STYLE, .name = frame->function, .file = frame->file};
    snprintf(space, TEXT_LIMIT, "%.*s", (int)frame->function.size, frame->function.data);
    /* gcc's thunk has hooks only if the function's body was copied into it, so it stands for the function. clang's,
     * which has no line, may also call it: that keeps its whole name, or such calls would count twice. */
    char *thunk = strstr(space, THUNK_WORDS);
    if (thunk && frame->line != 0)
        memset(space, ' ', (size_t)(thunk - space) + strlen(THUNK_WORDS));
    if (strpbrk(space, "(:<") && !strstr(space, " thunk to ")) {
        /* As the marked zones of C++ are named: without parameters and the arguments of templates. */
        text own = own_name(space);
        size_t start = (size_t)(own.data - space);
        site.name = (text){frame->function.data + start, own.size};
        memcpy(space + start + own.size, "(", 2);
        hide_lambdas(space);
        site.qualified = ztk_qualified_function(space, site.name, space + TEXT_LIMIT + 2, TEXT_LIMIT - 2);
    }
    site.function = site.name;
    return site;
}

site_record name_function(resolver *r, const site_record *unnamed, char space[2 * TEXT_LIMIT])
{
    named_any = true;
    site_record module = module_of(unnamed);
    const symbol *found = resolve(r, &module, unnamed->line);
    if (found->count == 0)
        return (site_record){.name = unnamed->name, .function = unnamed->name, .color = NAMED_FUNCTION_STYLE};
    return site_of_frame(&found->frames[found->count - 1], space);
}

text list_inlined(resolver *r, const site_record *unnamed, const site_record *named, intern_table *listed, bytes *out)
{
    site_record module = module_of(unnamed);
    bytes signatures = {0};
    char space[2 * TEXT_LIMIT];
    if (!resolve_inlined(r, &module, unnamed->line, &signatures))
        return text_of(UNKNOWN_INLINED);
    out->size = 0;
    for (size_t at = 0; at < signatures.size; at += strlen(signatures.data + at) + 1) {
        site_record site = site_of_frame(&(source_frame){.function = text_of(signatures.data + at)}, space);
        text name = qualified_name(&site);
        size_t start = out->size;
        bytes_printf(out, "%.*s\n", (int)name.size, name.data);
        /* A recursion that was unrolled is no reason to pass over that function's next caller. */
        text key = {out->data + start, name.size + text_equal(name, qualified_name(named))};
        if (name.size == 0 || ztk_intern_find(listed, key))
            out->size = start;
        else
            ztk_intern(listed, key);
    }
    ztk_bytes_free(&signatures);
    return bytes_text(out);
}

bool has_named_functions(void)
{
    return named_any;
}
