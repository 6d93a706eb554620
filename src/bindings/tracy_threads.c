/* Threads' handles and names. */
#include "bindings/tracy.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct thread_name {
    struct thread_name *next;
    uint32_t handle;
    char text[256];
} thread_name;

/* Newest first. Callers keep the texts, so none is freed; but only a thread that has given out its handle is here. */
static thread_name *_Atomic names;

static THREAD_LOCAL struct {
    uint32_t number;
    bool gave_handle;
    char name[sizeof names->text];
    void *pointer;
} own;

uint32_t ztk_tracy_thread_number(void)
{
    static _Atomic uint32_t last;
    while (own.number == 0)
        own.number = ++last;
    return own.number;
}

void *ztk_tracy_thread_pointer(void)
{
    return (void *)&own.pointer;
}

static void publish_name(void)
{
    if (!own.gave_handle || !own.name[0] || strcmp(own.name, ztk_tracy_thread_name(own.number)) == 0)
        return;
    thread_name *added = malloc(sizeof *added);
    if (!added)
        return;
    added->handle = own.number;
    memcpy(added->text, own.name, sizeof added->text);
    added->next = names;
    while (!atomic_compare_exchange_weak(&names, &added->next, added)) {
    }
}

uint32_t ztk_tracy_thread_handle(void)
{
    uint32_t handle = ztk_tracy_thread_number();
    if (!own.gave_handle) {
        own.gave_handle = true;
        publish_name();
    }
    return handle;
}

const char *ztk_tracy_thread_name(uint32_t handle)
{
    for (const thread_name *each = names; each; each = each->next) {
        if (each->handle == handle)
            return each->text;
    }
    static THREAD_LOCAL char number[sizeof "4294967295"];
    snprintf(number, sizeof number, "%lu", (unsigned long)handle);
    return number;
}

void ___tracy_set_thread_name(const char *name)
{
    if (!name)
        return;
    ztk_thread_name(name);
    snprintf(own.name, sizeof own.name, "%s", name);
    publish_name();
}
