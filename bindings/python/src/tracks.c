#include "tracks.h"

#include <pthread.h>

/* `threading` lists a thread only after some calls of its own, each of which may be a zone. */
enum { NAMING_TRIES = 64 };

typedef struct open_zone {
    ztk_zone handle;
    const void *owner; /* NULL once it only waits for those inside it */
    zone_kind kind;
} open_zone;

static _Thread_local thread_state *own_state;
static pthread_key_t state_key;

static void free_state(void *state)
{
    thread_state *thread = state;
    own_state = NULL;
    free(thread->own.zones);
    free(thread->runs);
    free(thread);
}

thread_state *this_thread(void)
{
    static bool has_key;
    if (own_state)
        return own_state;
    has_key = has_key || pthread_key_create(&state_key, free_state) == 0;
    if (has_key && (own_state = calloc(1, sizeof *own_state))) {
        own_state->current = &own_state->own;
        pthread_setspecific(state_key, own_state);
    }
    return own_state;
}

bool make_room(void *items_address, size_t count, size_t *capacity, size_t item_size)
{
    if (count < *capacity)
        return true;
    void *items;
    memcpy((void *)&items, items_address, sizeof items);
    void *grown = realloc(items, (2 * count + 4) * item_size);
    if (!grown)
        return false;
    memcpy(items_address, (void *)&grown, sizeof grown);
    *capacity = 2 * count + 4;
    return true;
}

/* threading.current_thread() would run Python code, and would list a thread that is not listed yet as a foreign one. */
static PyObject *thread_name(void)
{
    PyObject *modules = PySys_GetObject("modules");
    PyObject *threading = modules ? PyDict_GetItemString(modules, "threading") : NULL;
    PyObject *listed = threading && PyModule_CheckExact(threading)
                           ? PyDict_GetItemString(PyModule_GetDict(threading), "_active")
                           : NULL;
    PyObject *id = listed ? PyLong_FromUnsignedLong(PyThread_get_thread_ident()) : NULL;
    PyObject *thread = id ? PyDict_GetItem(listed, id) : NULL;
    Py_XDECREF(id);
    return thread ? PyObject_GetAttrString(thread, "_name") : NULL;
}

static void try_to_name(thread_state *thread)
{
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    thread->naming_tries++;
    PyObject *name = thread_name();
    const char *text = name ? PyUnicode_AsUTF8(name) : NULL;
    if (name)
        thread->naming_tries = NAMING_TRIES;
    /* The system would take the main thread's name for that of the process. */
    if (text && PyThread_get_thread_native_id() != (unsigned long)getpid())
        ztk_thread_name(text);
    Py_XDECREF(name);
    PyErr_Restore(type, value, traceback);
}

track *task_create(ztk_site *site)
{
    /* Far from the small numbers and the addresses that C code uses for its fibers. */
    static uint64_t last_id = UINT64_C(1) << 52;
    track *task = malloc(sizeof *task);
    if (task)
        *task = (track){.site = site, .id = ++last_id};
    return task;
}

void task_release(track *task)
{
    if (--task->users > 0)
        return;
    free(task->zones);
    free(task);
}

/* A task is a fiber only while it has a zone open, so that tasks without any leave nothing in the trace. */
static void follow_with_fiber(thread_state *thread)
{
    const track *on = thread->current;
    uint64_t fiber = on->count > 0 ? on->id : 0;
    if (fiber == thread->fiber)
        return;
    thread->fiber = fiber;
    if (fiber)
        ztk_fiber_enter(on->site, fiber);
    else
        ztk_fiber_leave();
}

void track_switch(thread_state *thread, track *to)
{
    thread->current = to;
    follow_with_fiber(thread);
}

void zone_open(thread_state *thread, zone_kind kind, const void *owner, ztk_site *site, const utf8 *name)
{
    if (thread->naming_tries < NAMING_TRIES && is_active())
        try_to_name(thread);
    track *on = thread->current;
    if (!make_room((void *)&on->zones, on->count, &on->capacity, sizeof *on->zones))
        return;
    open_zone *zone = &on->zones[on->count++];
    follow_with_fiber(thread);
    *zone = (open_zone){0, owner, kind};
    if (is_active())
        zone->handle = name ? ztk_zone_begin_dynamic(site, NULL, name->data, name->size) : ztk_zone_begin(site, NULL);
}

void zone_close(thread_state *thread, const void *owner, bool may_wait)
{
    track *on = thread->current;
    size_t depth = on->count;
    while (depth > 0 && on->zones[depth - 1].owner != owner)
        depth--;
    if (depth == 0)
        return;
    open_zone *closed = &on->zones[depth - 1];
    closed->owner = NULL;
    bool abandoned = false, crossed = false;
    for (open_zone *inside = closed + 1; inside < on->zones + on->count; inside++) {
        abandoned |= inside->owner && inside->kind == ZONE_OF_COROUTINE && closed->kind == ZONE_OF_COROUTINE;
        if (abandoned)
            inside->owner = NULL;
        crossed |= inside->owner && (!may_wait || (inside->kind == ZONE_OF_WITH) == (closed->kind == ZONE_OF_WITH));
    }
    if (crossed)
        on->count = depth;
    while (on->count > 0 && !on->zones[on->count - 1].owner) {
        ztk_zone handle = on->zones[--on->count].handle;
        if (handle)
            ztk_zone_end(handle);
    }
    follow_with_fiber(thread);
}
