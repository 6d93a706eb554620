/* Blanking a table's calls out of a script. It needs neither Lua nor the library.
 *
 * It reads tokens, and parses only as far as it must: a name that follows a whole expression, or a word that opens or
 * closes a block, begins a statement. Whatever it is not sure of, it leaves. */
#ifndef ZTK_DETAIL_LUA_STRIP_H
#define ZTK_DETAIL_LUA_STRIP_H

#include "inline.h"

/* NOLINTBEGIN */

#include <string.h>

enum { ZTK_I_TOKEN_END, ZTK_I_TOKEN_WORD, ZTK_I_TOKEN_NUMBER, ZTK_I_TOKEN_STRING, ZTK_I_TOKEN_SYMBOL };
enum { ZTK_I_LUA_MOST_NESTING = 256, ZTK_I_LUA_LOOK_BACK = 5 };

#define ZTK_I_LUA_KEYWORDS \
    " and break do else elseif end false for function goto if in local nil not or repeat return then true until " \
    "while "

/* Calls that are taken to have no effect but their results, so that an argument with them may go. */
#define ZTK_I_LUA_PURE_GLOBALS " rawequal rawget rawlen select tonumber tostring type "
#define ZTK_I_LUA_ONLY_LOOKING " assert next pairs print rawequal rawget tostring type "
#define ZTK_I_LUA_PURE_OF_STRINGS " byte char find format len lower match rep reverse sub upper "
#define ZTK_I_LUA_PURE_OF_MATH " abs ceil cos exp floor fmod log max min sin sqrt tan tointeger "

typedef struct ztk_i_token {
    int kind;
    char *start, *end;
} ztk_i_token;

/* Where a reading has come to. In brackets, as against a block, there are only expressions and fields. */
typedef struct ztk_i_reading {
    ztk_i_token before[ZTK_I_LUA_LOOK_BACK]; /* the nearest first */
    int depth;
    char in_brackets[ZTK_I_LUA_MOST_NESTING + 1];
} ztk_i_reading;

ZTK_I_FUNCTION int ztk_i_is_word_char(char c)
{
    return (c >= '0' && c <= '9') || ((c | 32) >= 'a' && (c | 32) <= 'z') || c == '_' || (c & 0x80);
}

/* The end of the long bracket that opens there, or NULL if none does. One that is never closed takes all the rest. */
ZTK_I_FUNCTION char *ztk_i_skip_long_bracket(char *at)
{
    size_t level = *at == '[' ? strspn(at + 1, "=") : 0;
    if (*at != '[' || at[level + 1] != '[')
        return ZTK_I_NULL;
    for (at += level + 2; *at; at++) {
        if (*at == ']' && strspn(at + 1, "=") == level && at[level + 1] == ']')
            return at + level + 2;
    }
    return at;
}

ZTK_I_FUNCTION char *ztk_i_skip_space(char *at)
{
    for (;;) {
        at += strspn(at, " \t\r\n\f\v");
        if (at[0] != '-' || at[1] != '-')
            return at;
        char *end = ztk_i_skip_long_bracket(at + 2);
        at = end ? end : at + strcspn(at, "\r\n");
    }
}

ZTK_I_FUNCTION ztk_i_token ztk_i_token_at(char *from)
{
    char *at = ztk_i_skip_space(from);
    ztk_i_token token = {ZTK_I_TOKEN_STRING, at, ztk_i_skip_long_bracket(at)};
    if (token.end)
        return token;
    if (*at == '"' || *at == '\'') {
        for (at++; *at && *at != *token.start; at++)
            at += *at == '\\' && at[1];
        at += *at != '\0';
    } else if (ztk_i_is_word_char(*at)) {
        token.kind = *at >= '0' && *at <= '9' ? ZTK_I_TOKEN_NUMBER : ZTK_I_TOKEN_WORD;
        while (ztk_i_is_word_char(*at) || (*at == '.' && token.kind == ZTK_I_TOKEN_NUMBER))
            at++;
    } else {
        token.kind = *at ? ZTK_I_TOKEN_SYMBOL : ZTK_I_TOKEN_END;
        if (*at == '.')
            at += strspn(at, ".");
        else if (*at)
            at += (at[0] == ':' && at[1] == ':') || (strchr("=~<>", *at) && at[1] == '=' && at[0] != '>') ? 2 : 1;
    }
    token.end = at;
    return token;
}

ZTK_I_FUNCTION ztk_i_token ztk_i_after(ztk_i_token token)
{
    return ztk_i_token_at(token.end);
}

/* The list has a space before and after each of its words. */
ZTK_I_FUNCTION int ztk_i_among(ztk_i_token token, const char *list)
{
    size_t size = ZTK_I_CAST(size_t, token.end - token.start);
    for (const char *at = list; size > 0 && (at = strchr(at, ' ')) != ZTK_I_NULL; at++) {
        if (strncmp(at + 1, token.start, size) == 0 && at[size + 1] == ' ')
            return token.kind != ZTK_I_TOKEN_STRING;
    }
    return 0;
}

ZTK_I_FUNCTION int ztk_i_spells(const char *start, const char *end, const char *word)
{
    return strlen(word) == ZTK_I_CAST(size_t, end - start) && strncmp(start, word, strlen(word)) == 0;
}

ZTK_I_FUNCTION int ztk_i_is_name(ztk_i_token token)
{
    return token.kind == ZTK_I_TOKEN_WORD && !ztk_i_among(token, ZTK_I_LUA_KEYWORDS);
}

ZTK_I_FUNCTION int ztk_i_opens_arguments(ztk_i_token token)
{
    return token.kind == ZTK_I_TOKEN_STRING || ztk_i_among(token, " ( { ");
}

/* Whether the expression before that token goes on through it, as a call or an index. */
ZTK_I_FUNCTION int ztk_i_carries_on(ztk_i_token token)
{
    return ztk_i_opens_arguments(token) || ztk_i_among(token, " . : [ ");
}

ZTK_I_FUNCTION void ztk_i_read_from(ztk_i_reading *reading, ztk_i_token last)
{
    for (int i = 0; i < ZTK_I_LUA_LOOK_BACK; i++)
        reading->before[i] = last;
    reading->depth = reading->in_brackets[0] = 0;
}

/* Returns 0 if the script nests too deep to go on. */
ZTK_I_FUNCTION int ztk_i_pass(ztk_i_reading *reading, ztk_i_token token)
{
    if (ztk_i_among(token, " ( [ { function do if repeat "))
        reading->in_brackets[++reading->depth] = token.kind == ZTK_I_TOKEN_SYMBOL;
    else if (ztk_i_among(token, " ) ] } end until ") && reading->depth > 0)
        reading->depth--;
    memmove(reading->before + 1, reading->before, (ZTK_I_LUA_LOOK_BACK - 1) * sizeof token);
    reading->before[0] = token;
    return reading->depth < ZTK_I_LUA_MOST_NESTING;
}

/* Given the tokens before a call's arguments. Only a literal is known to have the methods of strings. */
ZTK_I_FUNCTION int ztk_i_is_pure_call(const ztk_i_token *before)
{
    if (ztk_i_among(before[1], " : ")) {
        return ztk_i_among(before[0], ZTK_I_LUA_PURE_OF_STRINGS) && ztk_i_among(before[2], " ) ") &&
               before[3].kind == ZTK_I_TOKEN_STRING && ztk_i_among(before[4], " ( ");
    }
    if (!ztk_i_among(before[1], " . "))
        return ztk_i_among(before[0], ZTK_I_LUA_PURE_GLOBALS);
    return !ztk_i_among(before[3], " . : ") &&
           ((ztk_i_among(before[2], " string ") && ztk_i_among(before[0], ZTK_I_LUA_PURE_OF_STRINGS)) ||
            (ztk_i_among(before[2], " math ") && ztk_i_among(before[0], ZTK_I_LUA_PURE_OF_MATH)) ||
            (ztk_i_among(before[2], " table ") && ztk_i_among(before[0], " concat ")) ||
            (ztk_i_among(before[2], " os ") && ztk_i_among(before[0], " clock date time ")));
}

/* The end of the arguments that open with that token; NULL if there are none, or if they could have an effect. */
ZTK_I_FUNCTION char *ztk_i_skip_harmless_arguments(ztk_i_token token)
{
    if (!ztk_i_among(token, " ( "))
        return token.kind == ZTK_I_TOKEN_STRING ? token.end : ZTK_I_NULL;
    ztk_i_reading reading;
    const ztk_i_token *before = reading.before;
    ztk_i_read_from(&reading, token);
    for (ztk_i_pass(&reading, token); reading.depth > 0;) {
        token = ztk_i_after(token);
        int is_call = ztk_i_opens_arguments(token) && (ztk_i_is_name(before[0]) || ztk_i_among(before[0], " ) ] } ") ||
                                                       before[0].kind == ZTK_I_TOKEN_STRING);
        if (token.kind == ZTK_I_TOKEN_END || ztk_i_among(token, " function ") ||
            (is_call && !ztk_i_is_pure_call(before)) || !ztk_i_pass(&reading, token))
            return ZTK_I_NULL;
    }
    return ztk_i_among(token, " ) ") ? token.end : ZTK_I_NULL;
}

/* The end of the call that starts with the table's name; NULL unless it is one of `functions`, whole and harmless. */
ZTK_I_FUNCTION char *ztk_i_skip_call(ztk_i_token table, const char *functions)
{
    ztk_i_token dot = ztk_i_after(table);
    if (!ztk_i_among(dot, " . ") || !ztk_i_among(ztk_i_after(dot), functions))
        return ZTK_I_NULL;
    char *end = ztk_i_skip_harmless_arguments(ztk_i_after(ztk_i_after(dot)));
    return end && !ztk_i_carries_on(ztk_i_token_at(end)) ? end : ZTK_I_NULL;
}

/* Whether the tokens from that one are `require "TABLE"` in any spelling, or the table itself, and nothing more. */
ZTK_I_FUNCTION int ztk_i_gives_the_table(ztk_i_token token, const char *table)
{
    if (ztk_i_among(token, " require ")) {
        int parenthesis = ztk_i_among(token = ztk_i_after(token), " ( ");
        token = parenthesis ? ztk_i_after(token) : token;
        int quotes = *token.start == '[' ? 2 : 1;
        if (token.kind != ZTK_I_TOKEN_STRING || token.end - token.start < 2 * quotes ||
            !ztk_i_spells(token.start + quotes, token.end - quotes, table))
            return 0;
        token = parenthesis ? ztk_i_after(token) : token;
    } else if (!ztk_i_spells(token.start, token.end, table)) {
        return 0;
    }
    token = ztk_i_after(token);
    return !ztk_i_carries_on(token) && !ztk_i_among(token, " and or , ");
}

/* Whether this mention may give the name, or one of the table's fields, a meaning of its own. */
ZTK_I_FUNCTION int ztk_i_may_redefine(const ztk_i_reading *reading, ztk_i_token name, const char *table)
{
    const ztk_i_token *before = reading->before;
    ztk_i_token next = ztk_i_after(name);
    if (reading->in_brackets[reading->depth]) {
        int looked_at = ztk_i_among(before[0], " ( ") && ztk_i_among(before[1], ZTK_I_LUA_ONLY_LOOKING) &&
                        !ztk_i_among(before[2], " function . : ");
        if (looked_at || ztk_i_among(next, " . [ = "))
            return 0;
    }
    if (ztk_i_among(next, " . ")) {
        ztk_i_token after_field = ztk_i_after(ztk_i_after(next));
        return ztk_i_among(before[0], " function ") || ztk_i_among(after_field, " = ") ||
               (ztk_i_among(after_field, " , ") && !ztk_i_among(before[0], " = return "));
    }
    if (ztk_i_among(next, " = "))
        return ztk_i_among(before[0], " , ") || !ztk_i_gives_the_table(ztk_i_after(next), table);
    return !ztk_i_among(before[0], " if elseif not and or return = == ~= ");
}

ZTK_I_FUNCTION int ztk_i_names_the_table(ztk_i_token last, ztk_i_token token, const char *table)
{
    return token.kind == ZTK_I_TOKEN_WORD && ztk_i_spells(token.start, token.end, table) && !ztk_i_among(last, " . : ");
}

/* A field of that name is another thing, unless the script has a way to make it a global. */
ZTK_I_FUNCTION int ztk_i_leaves_the_table_be(ztk_i_token start, const char *table)
{
    int sets_field = 0, reaches_globals = 0;
    ztk_i_reading reading;
    ztk_i_read_from(&reading, start);
    for (ztk_i_token token; (token = ztk_i_after(reading.before[0])).kind != ZTK_I_TOKEN_END;) {
        reaches_globals |= ztk_i_among(token, " _G _ENV getfenv setfenv ");
        if (ztk_i_spells(token.start, token.end, table) && ztk_i_among(ztk_i_after(token), " = ")) {
            sets_field |= (reading.in_brackets[reading.depth] || ztk_i_among(reading.before[0], " . ")) &&
                          !ztk_i_gives_the_table(ztk_i_after(ztk_i_after(token)), table);
        }
        if ((ztk_i_names_the_table(reading.before[0], token, table) && ztk_i_may_redefine(&reading, token, table)) ||
            !ztk_i_pass(&reading, token))
            return 0;
    }
    return !(sets_field && reaches_globals);
}

ZTK_I_FUNCTION int ztk_i_ends_statement(ztk_i_token token)
{
    return token.kind == ZTK_I_TOKEN_END || token.kind == ZTK_I_TOKEN_NUMBER || token.kind == ZTK_I_TOKEN_STRING ||
           ztk_i_is_name(token) || ztk_i_among(token, " ; :: ) ] } ... do then else repeat end break true false nil ");
}

/* A semicolon goes with its call, since Lua 5.1 has no empty statement. But one before a parenthesis is needed. */
ZTK_I_FUNCTION char *ztk_i_skip_statement(ztk_i_token table, const char *functions)
{
    char *end = ztk_i_skip_call(table, functions);
    if (!end || !ztk_i_among(ztk_i_token_at(end), " ; "))
        return end;
    ztk_i_token semicolon = ztk_i_token_at(end);
    return ztk_i_among(ztk_i_after(semicolon), " ( ") ? ZTK_I_NULL : semicolon.end;
}

ZTK_I_FUNCTION void ztk_i_blank(char *at, const char *end)
{
    for (; at < end; at++)
        *at = *at == '\n' || *at == '\r' ? *at : ' ';
}

/* `functions` lists those that give no result, with a space before and after each. A call of `zone` that gives a
 * variable its value becomes nil. */
ZTK_I_FUNCTION void ztk_i_lua_strip(char *script, const char *table, const char *functions)
{
    if (!script || *script == '\033')
        return;
    script += strncmp(script, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    script += *script == '#' ? strcspn(script, "\n") : 0;
    const ztk_i_token start = {ZTK_I_TOKEN_END, script, script};
    if (!ztk_i_leaves_the_table_be(start, table))
        return;

    ztk_i_reading reading;
    ztk_i_read_from(&reading, start);
    for (ztk_i_token token; (token = ztk_i_after(reading.before[0])).kind != ZTK_I_TOKEN_END;) {
        ztk_i_token last = reading.before[0];
        char *end = ZTK_I_NULL;
        if (ztk_i_names_the_table(last, token, table) && !reading.in_brackets[reading.depth]) {
            if (ztk_i_ends_statement(last) && (end = ztk_i_skip_statement(token, functions)) != ZTK_I_NULL) {
                ztk_i_blank(token.start, end);
                continue;
            }
            if (ztk_i_among(reading.before[1], " > ") && ztk_i_among(last, " = ") && token.end - token.start >= 3 &&
                (end = ztk_i_skip_call(token, " zone ")) != ZTK_I_NULL) {
                ztk_i_blank(token.start, end);
                memcpy(token.start, "nil", 3);
                continue;
            }
        }
        if (!ztk_i_pass(&reading, token))
            return;
    }
}

/* NOLINTEND */

#endif
