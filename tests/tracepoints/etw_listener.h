/* Included before a program with the etw back end, it stands in for a session: it enables each provider as it
 * registers, and takes the write call's place. It reads the bytes by TraceLogging's layout, and prints each event as a
 * line. */
#include <windows.h>

#include <evntprov.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const unsigned char *at, *end;
} cursor;

static void expect(int condition, const char *what)
{
    if (!condition) {
        printf("\nnot so: %s\n", what);
        exit(1);
    }
}

static unsigned long long take(cursor *c, size_t size)
{
    unsigned long long number = 0;
    expect((size_t)(c->end - c->at) >= size, "the bytes last");
    memcpy(&number, c->at, size);
    c->at += size;
    return number;
}

static const char *take_string(cursor *c)
{
    const char *string = (const char *)c->at;
    while (take(c, 1) != 0)
        continue;
    return string;
}

static cursor blob(const EVENT_DATA_DESCRIPTOR *part, ULONG kind)
{
    cursor c = {(const unsigned char *)(ULONG_PTR)part->Ptr, (const unsigned char *)(ULONG_PTR)part->Ptr + part->Size};
    expect(part->Reserved == kind, "the provider, the event and the data come in that order");
    expect(kind == 0 || take(&c, 2) == part->Size, "a blob begins with its size");
    return c;
}

static void print_value(cursor *data, unsigned type)
{
    union {
        unsigned long long bits;
        float narrow;
        double wide;
    } real;
    if (type == 2) {
        printf("\"%s\"", take_string(data));
    } else if (type >= 3 && type <= 10) {
        unsigned size = 1U << (type - 3) / 2;
        unsigned long long top = take(data, size) << (64 - 8 * size);
        if (type % 2)
            printf("%lld", (long long)top >> (64 - 8 * size));
        else
            printf("%llu", top >> (64 - 8 * size));
    } else if (type == 11 || type == 12) {
        real.bits = take(data, type == 11 ? 4 : 8);
        printf("%g", type == 11 ? (double)real.narrow : real.wide);
    } else if (type == 13) {
        printf("%s", take(data, 4) ? "true" : "false");
    } else if (type == 14) {
        for (unsigned long long size = take(data, 2); size > 0; size--)
            printf("%02llx", take(data, 1));
    } else {
        expect(type == 21, "the in-type is known");
        printf("0x%llx", take(data, 8));
    }
}

static ULONG listen_to_write(REGHANDLE handle, PCEVENT_DESCRIPTOR event, LPCGUID activity, LPCGUID related, ULONG count,
                             PEVENT_DATA_DESCRIPTOR parts)
{
    expect(handle != 0 && !activity && !related && event->Channel == 11 && (count == 2 || count == 3),
           "the call is sound");
    expect(event->Keyword == 1, "the event has the keyword for those without a category");
    cursor provider = blob(&parts[0], 2);
    cursor names = blob(&parts[1], 1);
    cursor data = {NULL, NULL};
    if (count == 3)
        data = blob(&parts[2], 0);
    expect(parts[1].Size + (size_t)(data.end - data.at) < 65000, "the event fits");
    expect(take(&names, 1) == 0, "there are no tags");
    printf("%s:", take_string(&provider));
    printf("%s %u", take_string(&names), event->Opcode);
    while (names.at < names.end) {
        printf(" %s=", take_string(&names));
        unsigned type = (unsigned)take(&names, 1);
        expect((type & 0x1F) == 2 ? type & 0x80 && take(&names, 1) == 35 : !(type & 0x80), "strings are UTF-8");
        unsigned long long elements = type & 0x60 ? take(type & 0x20 ? &names : &data, 2) : 1;
        printf("%s", type & 0x20 ? "fixed[" : type & 0x40 ? "[" : "");
        for (unsigned long long i = 0; i < elements; i++) {
            printf("%s", i > 0 ? "," : "");
            print_value(&data, type & 0x1F);
        }
        printf("%s", type & 0x60 ? "]" : "");
    }
    expect(provider.at == provider.end && data.at == data.end, "no bytes are left over");
    printf("\n");
    return ERROR_SUCCESS;
}

static ULONG listen_to_register(LPCGUID id, PENABLECALLBACK notify, PVOID context, PREGHANDLE handle)
{
    ULONG status = EventRegister(id, notify, context, handle);
    const char *level = getenv("LISTEN_AT_LEVEL");
    const char *keywords = getenv("LISTEN_TO_KEYWORDS");
    if (level)
        notify(id, 1, (UCHAR)atoi(level), keywords ? (ULONGLONG)atoi(keywords) : 0, 0, NULL, context);
    return status;
}

#define EventWriteTransfer listen_to_write
#define EventRegister listen_to_register
