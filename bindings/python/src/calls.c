#include "calls.h"

#include "tracks.h"

#if PY_VERSION_HEX < 0x030C0000
#define PyUnstable_Eval_RequestCodeExtraIndex _PyEval_RequestCodeExtraIndex
#define PyUnstable_Code_GetExtra _PyCode_GetExtra
#define PyUnstable_Code_SetExtra _PyCode_SetExtra
#endif

/* One call in so many is timed for culling. It is a prime, so as not to fall in step with a loop. */
enum { TIMED_EVERY = 31, ZONE_COST_NS = 100 };

/* It is kept in its code object, and freed with that. */
struct function {
    ztk_site *site;
    const ztk_site *stand_in; /* of a marked wrapper that has its name, or NULL */
    ztk_cull_tally tally;
    size_t runs; /* on all threads */
    uint64_t calls;
    bool async, generator, marked;
    bool may_wait; /* it may leave a `with` zone open for its caller */
    bool asked, left_out;
};

/* A coroutine that has been suspended, and has not ended. */
typedef struct coroutine {
    const void *frame;
    track *task;
    struct coroutine *next;
} coroutine;

typedef struct run {
    const function *function;
    bool has_zone;
    uint64_t began_ns, call; /* 0 unless it is timed */
    const void *frame;       /* the rest is for async code only */
    track *outer;
    coroutine *resumed;
} run;

static Py_ssize_t extra_index;
static PyObject *untraced_folder; /* NULL unless all functions are traced */

/* Chains of coroutines, by frame. There are at least as many chains. */
static coroutine **chains;
static size_t chain_count, coroutine_count;

/* ---- Functions ---- */

bool calls_init(void)
{
    extra_index = PyUnstable_Eval_RequestCodeExtraIndex(free);
    if (extra_index < 0)
        PyErr_SetString(PyExc_ImportError, "zonetick: code objects have no room for one more tool's data");
    return extra_index >= 0;
}

void calls_trace_all(PyObject *own_folder)
{
    Py_XSETREF(untraced_folder, Py_NewRef(own_folder));
}

static bool enters_context(const PyCodeObject *code)
{
    static const char *const names[] = {"__enter__", "__aenter__", "enter_context", "enter_async_context"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (PyUnicode_CompareWithASCIIString(code->co_name, names[i]) == 0)
            return true;
    }
    return false;
}

static function *add_function(PyCodeObject *code, ztk_site *site)
{
    function *f = malloc(sizeof *f);
    if (!f || PyUnstable_Code_SetExtra((PyObject *)code, extra_index, f) != 0) {
        free(f);
        PyErr_NoMemory();
        return NULL;
    }
    *f = (function){
        .site = site, .async = is_async(code), .generator = code->co_flags & (CO_GENERATOR | CO_ASYNC_GENERATOR)};
    f->may_wait = f->generator || enters_context(code);
    return f;
}

bool calls_mark(PyCodeObject *code, ztk_site *site)
{
    function *f = add_function(code, site);
    if (f)
        f->marked = true;
    return f != NULL;
}

static function *meet_function(PyCodeObject *code)
{
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    function *f = add_function(code, site_in(code, code->co_firstlineno, NULL, 0));
    if (f && untraced_folder)
        f->left_out = f->asked = PyUnicode_Tailmatch(code->co_filename, untraced_folder, 0, PY_SSIZE_T_MAX, -1) == 1;
    PyErr_Restore(type, value, traceback);
    return f;
}

function *function_to_follow(PyCodeObject *code)
{
    void *extra = NULL;
    PyUnstable_Code_GetExtra((PyObject *)code, extra_index, &extra);
    function *f = extra;
    if (!f)
        return untraced_folder || is_async(code) ? meet_function(code) : NULL;
    /* While a culled function has runs, later ones must be told from those. */
    return !f->left_out || f->async || f->runs > 0 ? f : NULL;
}

void calls_stand_in_for(PyCodeObject *code, const ztk_site *site)
{
    function *f = untraced_folder ? function_to_follow(code) : NULL;
    if (f && !f->marked)
        f->stand_in = site;
}

/* Whether the run `r` is inside one of its stand-in, with none of its own between them. */
static bool is_stood_in_for(const thread_state *thread, const run *r)
{
    const function *f = r->function;
    for (; f->stand_in && r > thread->runs && r[-1].function != f; r--) {
        if (r[-1].function->marked && r[-1].function->site == f->stand_in)
            return true;
    }
    return false;
}

static bool is_zone(function *f)
{
    if (f->marked || !untraced_folder)
        return f->marked;
    if (!f->asked && is_active()) {
        f->asked = true;
        f->left_out = ztk_site_skipped(f->site);
    }
    return !f->left_out;
}

/* A call shares its time with the recursive calls inside it. */
static void consider_culling(function *f, const run *timed)
{
    uint64_t duration_ns = (ztk_monotonic_ns() - timed->began_ns) / (f->calls - timed->call + 1);
    if (!f->left_out && ztk_cull_count(&f->tally, TIMED_EVERY, duration_ns, ZONE_COST_NS)) {
        ztk_site_cull(f->site);
        f->left_out = true;
    }
}

/* ---- Coroutines ---- */

/* The link that leads to that frame's coroutine, or else the end of its chain. */
static coroutine **link_to(const void *frame)
{
    coroutine **link = &chains[((uintptr_t)frame * UINT64_C(0x9E3779B97F4A7C15) >> 32) & (chain_count - 1)];
    while (*link && (*link)->frame != frame)
        link = &(*link)->next;
    return link;
}

static bool add_chains(void)
{
    coroutine **old = chains;
    size_t old_count = chain_count;
    size_t count = old_count ? 2 * old_count : 64;
    coroutine **more = (coroutine **)calloc(count, sizeof *more);
    if (!more)
        return false;
    chains = more;
    chain_count = count;
    for (size_t i = 0; i < old_count; i++) {
        for (coroutine *moved; (moved = old[i]); *link_to(moved->frame) = moved) {
            old[i] = moved->next;
            moved->next = NULL;
        }
    }
    free((void *)old);
    return true;
}

static bool remember_coroutine(const void *frame, track *task)
{
    coroutine *known = coroutine_count < chain_count || add_chains() ? malloc(sizeof *known) : NULL;
    if (!known)
        return false;
    *known = (coroutine){frame, task, NULL};
    *link_to(frame) = known;
    coroutine_count++;
    return true;
}

static void forget_coroutine(coroutine *known)
{
    if (!known)
        return;
    *link_to(known->frame) = known->next;
    coroutine_count--;
    free(known);
}

static coroutine *find_coroutine(const void *frame, bool may_be_resumed)
{
    coroutine *known = chains ? *link_to(frame) : NULL;
    if (!known || may_be_resumed)
        return known;
    /* An earlier one at that address was dropped without being resumed. Its zone stays unfinished. */
    task_release(known->task);
    forget_coroutine(known);
    return NULL;
}

/* A coroutine joins the task of the one that awaits it. One that anything else starts is a new task. */
static bool enter_task(thread_state *thread, run *r, const void *awaiter, bool may_be_resumed)
{
    r->outer = thread->current;
    r->resumed = find_coroutine(r->frame, may_be_resumed);
    bool awaited = awaiter && r > thread->runs && r[-1].frame == awaiter;
    track *task = r->resumed ? r->resumed->task : awaited ? thread->current : task_create(r->function->site);
    if (!task)
        return false;
    task->users += !r->resumed;
    track_switch(thread, task);
    return true;
}

static void leave_task(thread_state *thread, const run *r, PyObject *yielded)
{
    track *task = thread->current;
    /* What an async generator yields is wrapped, unlike what it awaits. As for any generator, that ends its zone. */
    bool awaits =
        yielded && !(r->function->generator && strcmp(Py_TYPE(yielded)->tp_name, "async_generator_wrapped_value") == 0);
    bool goes_on = awaits && (r->resumed || remember_coroutine(r->frame, task));
    if (!goes_on)
        zone_close(thread, r->frame, r->function->may_wait);
    track_switch(thread, r->outer);
    if (!goes_on) {
        forget_coroutine(r->resumed);
        task_release(task);
    }
}

bool in_unseen_coroutine(void)
{
    const thread_state *thread = this_thread();
    PyFrameObject *frame = thread && thread->current == &thread->own ? PyEval_GetFrame() : NULL;
    PyCodeObject *code = frame ? PyFrame_GetCode(frame) : NULL;
    bool unseen = code && is_async(code);
    Py_XDECREF(code);
    return unseen;
}

/* ---- Runs ---- */

void run_begin(function *f, const void *frame, const void *awaiter, bool may_be_resumed)
{
    thread_state *thread = this_thread();
    if (!thread || !make_room((void *)&thread->runs, thread->run_count, &thread->run_capacity, sizeof(run)))
        return;
    run *r = &thread->runs[thread->run_count];
    *r = (run){.function = f, .frame = f->async ? frame : NULL};
    if (f->async && !enter_task(thread, r, awaiter, may_be_resumed))
        return;
    thread->run_count++;
    f->runs++;
    r->has_zone = !r->resumed && is_zone(f) && !is_stood_in_for(thread, r);
    if (!r->has_zone)
        return;
    if (!f->async && !f->marked && ++f->calls % TIMED_EVERY == 0 && ztk_culling()) {
        r->call = f->calls;
        r->began_ns = ztk_monotonic_ns();
    }
    zone_open(thread, f->async ? ZONE_OF_COROUTINE : ZONE_OF_FUNCTION, f->async ? frame : f, f->site, NULL);
}

void run_end(function *f, PyObject *yielded)
{
    thread_state *thread = f->runs > 0 ? this_thread() : NULL;
    size_t depth = thread ? thread->run_count : 0;
    /* It is the innermost, unless the program switches stacks, as greenlets do. Then the zones inside it are reported.
     */
    while (depth > 0 && thread->runs[depth - 1].function != f)
        depth--;
    if (depth == 0)
        return;
    for (; thread->run_count > depth; thread->run_count--) {
        if (thread->runs[thread->run_count - 1].outer)
            track_switch(thread, thread->runs[thread->run_count - 1].outer);
    }
    const run *r = &thread->runs[--thread->run_count];
    f->runs--;
    if (f->async)
        leave_task(thread, r, yielded);
    else if (r->has_zone)
        zone_close(thread, f, f->may_wait);
    if (r->began_ns)
        consider_culling(f, r);
}
