#include "tracegen/constant.h"

#define UNKNOWN ((constant){0})

enum { CHOICE_RANK = 1, UNARY_RANK = 12 };

typedef struct {
    const token *token;
    int rank;     /* 0 for an open parenthesis */
    bool is_cast; /* to `type`; to one that is not known, it changes nothing */
    const known_type *type;
} operation;

typedef struct {
    const constant_rules *rules;
    VEC(constant) values;
    VEC(operation) waiting;
    bool failed;
} evaluation;

static constant typed(uint64_t bits, bool is_unsigned, bool is_wide)
{
    if (!is_wide)
        bits = is_unsigned ? (uint32_t)bits : ztk_i_sign_extended((uint32_t)bits, sizeof(uint32_t));
    return (constant){bits, true, is_unsigned, is_wide};
}

static constant truth(bool holds)
{
    return typed(holds ? 1 : 0, false, false);
}

constant constant_after(constant before)
{
    uint64_t bits = before.bits + 1;
    if (!before.known || (bits == 0 && before.is_unsigned))
        return UNKNOWN;
    bool is_unsigned = !is_negative(before) && bits >> 63;
    return typed(bits, is_unsigned, is_unsigned || typed(bits, false, false).bits != bits);
}

static constant number_of(text digits, bool all_wide)
{
    const char *at = digits.data;
    const char *end = at + digits.size;
    uint64_t base = *at == '0' ? 8 : 10;
    if (digits.size > 2 && *at == '0' && ((at[1] | 0x20) == 'x' || (at[1] | 0x20) == 'b')) {
        base = (at[1] | 0x20) == 'x' ? 16 : 2;
        at += 2;
    }
    static const char all[] = "0123456789abcdef";
    uint64_t bits = 0;
    for (const char *digit; at < end && ((digit = memchr(all, *at | 0x20, (size_t)base)) || *at == '\''); at++) {
        if (digit && (__builtin_mul_overflow(bits, base, &bits) || __builtin_add_overflow(bits, digit - all, &bits)))
            return UNKNOWN;
    }
    bool is_unsigned = bits >> 63;
    bool is_wide = all_wide || bits >> 32;
    for (; at < end; at++) {
        is_unsigned |= (*at | 0x20) == 'u';
        is_wide |= (*at | 0x20) == 'l';
        if ((*at | 0x20) != 'u' && (*at | 0x20) != 'l')
            return UNKNOWN;
    }
    if (!is_wide && !is_unsigned && bits >> 31)
        *(base == 10 ? &is_wide : &is_unsigned) = true;
    return typed(bits, is_unsigned, is_wide);
}

static constant character_of(const token *t, bool all_wide)
{
    bytes characters = {0};
    unquote(&characters, t);
    uint64_t bits = 0;
    for (size_t i = 0; i < characters.size; i++)
        bits = bits << 8 | (uint8_t)characters.data[i];
    /* Past ASCII its value depends on the system. */
    bool known = characters.size > 0 && characters.size <= 4 && !(bits & 0x80808080);
    ztk_bytes_free(&characters);
    return known ? typed(bits, false, all_wide) : UNKNOWN;
}

constant constant_as(constant c, const known_type *type)
{
    if (!type || !c.known)
        return c;
    unsigned width = ztk_i_width(type->field);
    bool is_signed = ztk_i_is_signed(type->field);
    if (width == 0 || type->header || type->field == ZTK_FIELD_FLOAT || type->field == ZTK_FIELD_DOUBLE)
        return UNKNOWN;
    uint64_t bits = type->field == ZTK_FIELD_BOOL ? c.bits != 0 : c.bits & UINT64_MAX >> (64 - 8 * width);
    return typed(is_signed ? ztk_i_sign_extended(bits, width) : bits, !is_signed && width >= 4, width == 8);
}

static constant unary(const operation *op, constant c)
{
    if (op->is_cast || !c.known)
        return constant_as(c, op->type);
    if (token_is(op->token, "!"))
        return truth(c.bits == 0);
    /* No literal is the least number of 64 bits, but people write it as one. */
    if (token_is(op->token, "-") && c.bits == UINT64_C(1) << 63)
        return typed(c.bits, false, true);
    uint64_t bits = token_is(op->token, "-") ? 0 - c.bits : c.bits;
    return typed(token_is(op->token, "~") ? ~bits : bits, c.is_unsigned, c.is_wide);
}

static constant logical(bool is_or, constant a, constant b)
{
    if ((a.known && (a.bits != 0) == is_or) || (b.known && (b.bits != 0) == is_or))
        return truth(is_or);
    return a.known && b.known ? truth(!is_or) : UNKNOWN;
}

static constant shifted(bool left, constant a, constant b)
{
    if (b.bits >= (a.is_wide ? 64U : 32U))
        return UNKNOWN;
    uint64_t right = is_negative(a) ? ~(~a.bits >> b.bits) : a.bits >> b.bits;
    return typed(left ? a.bits << b.bits : right, a.is_unsigned, a.is_wide);
}

static constant divided(bool remainder, constant a, constant b)
{
    if (b.bits == 0)
        return UNKNOWN;
    uint64_t quotient = (is_negative(a) ? 0 - a.bits : a.bits) / (is_negative(b) ? 0 - b.bits : b.bits);
    quotient = is_negative(a) != is_negative(b) ? 0 - quotient : quotient;
    return typed(remainder ? a.bits - quotient * b.bits : quotient, a.is_unsigned, a.is_wide);
}

static constant binary(const token *op, constant a, constant b)
{
    if (token_is_any(op, "&& ||"))
        return logical(token_is(op, "||"), a, b);
    if (!a.known || !b.known)
        return UNKNOWN;
    if (token_is_any(op, "<< >>"))
        return shifted(token_is(op, "<<"), a, b);
    bool is_wide = a.is_wide || b.is_wide;
    bool is_unsigned = (a.is_unsigned && a.is_wide == is_wide) || (b.is_unsigned && b.is_wide == is_wide);
    a = typed(a.bits, is_unsigned, is_wide);
    b = typed(b.bits, is_unsigned, is_wide);
    if (token_is_any(op, "/ %"))
        return divided(token_is(op, "%"), a, b);
    static const char arithmetic[] = "+-*&|^";
    const char *which = strchr(arithmetic, op->text.data[0]);
    const uint64_t results[] = {a.bits + b.bits, a.bits - b.bits, a.bits * b.bits,
                                a.bits & b.bits, a.bits | b.bits, a.bits ^ b.bits};
    if (which)
        return typed(results[which - arithmetic], is_unsigned, is_wide);
    int order = is_unsigned ? COMPARE(a.bits, b.bits) : COMPARE((int64_t)a.bits, (int64_t)b.bits);
    static const char *const true_of[] = {"< <= !=", "<= >= ==", "> >= !="};
    return truth(token_is_any(op, true_of[order + 1]));
}

static constant pop(evaluation *e)
{
    e->failed |= e->values.count == 0;
    return e->values.count > 0 ? e->values.items[--e->values.count] : UNKNOWN;
}

/* Does what waits at that rank or above. */
static void reduce(evaluation *e, int rank)
{
    while (e->waiting.count > 0 && e->waiting.items[e->waiting.count - 1].rank >= rank) {
        operation op = e->waiting.items[--e->waiting.count];
        constant last = pop(e);
        if (op.rank == UNARY_RANK) {
            last = unary(&op, last);
        } else if (op.rank != CHOICE_RANK) {
            last = binary(op.token, pop(e), last);
        } else {
            constant if_true = pop(e);
            constant condition = pop(e);
            last = condition.bits ? if_true : last;
            last.known &= condition.known;
        }
        *vec_add(&e->values) = last;
    }
}

static const token *take_name(evaluation *e, const token *at, const token *end)
{
    const token *after = at + token_is(at, "::");
    while (end - after > 2 && token_is(after + 1, "::"))
        after += 2;
    after += after < end;
    bool called = after < end && token_is(after, "(");
    const known_type *type = called ? known_type_of((token_span){at, after}) : NULL;
    if (type) {
        *vec_add(&e->waiting) = (operation){at, UNARY_RANK, true, type};
        return after;
    }
    bytes name = {0};
    format_type(&name, (token_span){at, after});
    constant value = e->rules->look_up && !called ? e->rules->look_up(e->rules->context, bytes_text(&name)) : UNKNOWN;
    if (token_is_any(at, "true false"))
        value = truth(token_is(at, "true"));
    *vec_add(&e->values) = value;
    ztk_bytes_free(&name);
    return called ? closer_of(after, end - 1) + 1 : after;
}

/* Takes an operand, or something that comes before one. Returns what follows. */
static const token *take_operand(evaluation *e, const token *at, const token *end)
{
    enum { LONGEST_TYPE = 8 };
    const token *close = at + 1;
    while (close < end && close - at < LONGEST_TYPE && !token_is_any(close, ") >"))
        close++;
    bool closed = close < end && token_is_any(close, ") >");
    const known_type *type = closed && token_is(at, "(") ? known_type_of((token_span){at + 1, close}) : NULL;
    if (closed && token_is(at, "static_cast") && close > at + 1)
        *vec_add(&e->waiting) = (operation){at, UNARY_RANK, true, known_type_of((token_span){at + 2, close})};
    else if (type)
        *vec_add(&e->waiting) = (operation){at, UNARY_RANK, true, type};
    else
        close = at;
    if (close > at)
        return close + 1;
    if (at->kind == TOKEN_NAME || token_is(at, "::"))
        return take_name(e, at, end);
    if (token_is_any(at, "( + - ~ !"))
        *vec_add(&e->waiting) = (operation){at, token_is(at, "(") ? 0 : UNARY_RANK, false, NULL};
    else if (at->kind == TOKEN_NUMBER)
        *vec_add(&e->values) = number_of(at->text, e->rules->all_wide);
    else if (at->kind == TOKEN_CHARACTER)
        *vec_add(&e->values) = character_of(at, e->rules->all_wide);
    else
        e->failed = true;
    return at + 1;
}

/* A question mark waits as a parenthesis does, until its colon comes. */
static void take_operator(evaluation *e, const token *at)
{
    static const char *const by_rank[] = {"?",     "||",        "&&",    "|",   "^",    "&",
                                          "== !=", "< <= > >=", "<< >>", "+ -", "* / %"};
    int rank = COUNT_OF(by_rank);
    while (rank > 0 && !token_is_any(at, by_rank[rank - 1]))
        rank--;
    reduce(e, rank == CHOICE_RANK ? rank + 1 : (int)max_u64((uint64_t)rank, CHOICE_RANK));
    if (rank > 0) {
        *vec_add(&e->waiting) = (operation){at, rank == CHOICE_RANK ? 0 : rank, false, NULL};
        return;
    }
    bool is_colon = token_is(at, ":");
    e->failed |= (!is_colon && !token_is(at, ")")) || e->waiting.count == 0 ||
                 !token_is(e->waiting.items[e->waiting.count - 1].token, is_colon ? "?" : "(");
    if (!e->failed && is_colon)
        e->waiting.items[e->waiting.count - 1].rank = CHOICE_RANK;
    else if (!e->failed)
        e->waiting.count--;
}

constant evaluate(token_span expression, const constant_rules *rules)
{
    evaluation e = {.rules = rules};
    bool has_operand = false;
    for (const token *at = expression.first; at < expression.end && !e.failed;) {
        if (has_operand) {
            take_operator(&e, at);
            has_operand = token_is(at++, ")");
        } else {
            uint32_t before = e.values.count;
            at = take_operand(&e, at, expression.end);
            has_operand = e.values.count > before;
        }
    }
    reduce(&e, CHOICE_RANK);
    constant result = pop(&e);
    result.known &= has_operand && !e.failed && e.values.count == 0 && e.waiting.count == 0;
    vec_free(&e.values);
    vec_free(&e.waiting);
    return result;
}
