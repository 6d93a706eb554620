#include "record/perf/running_process.h"

#include "platform/clock.h"
#include "platform/linux/recorder.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MOST_ROUNDS = 8, BETWEEN_ROUNDS_US = 1000, SPARE_DESCRIPTORS = 64 };

static id_list threads_of(pid_t pid)
{
    char path[40];
    snprintf(path, sizeof path, "/proc/%d/task", pid);
    id_list threads = {0};
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        if (entry->d_name[0] != '.')
            *vec_add(&threads) = (uint32_t)strtoul(entry->d_name, NULL, 10);
    }
    if (folder)
        closedir(folder);
    return threads;
}

static bool read_status(pid_t pid, uint32_t thread, char status[OS_PAGE_BYTES])
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/task/%u/status", pid, thread);
    return ztk_linux_read_file(path, status, OS_PAGE_BYTES);
}

/* The letter that `ps` shows, or 0 for a thread that has ended. */
static char state_of(pid_t pid, uint32_t thread)
{
    static const char label[] = "\nState:\t";
    char status[OS_PAGE_BYTES];
    const char *line = read_status(pid, thread, status) ? strstr(status, label) : NULL;
    return (char)(line && !strchr("ZX", line[strlen(label)]) ? line[strlen(label)] : 0);
}

pid_t live_thread_of(pid_t pid)
{
    if (state_of(pid, (uint32_t)pid))
        return pid;
    id_list threads = threads_of(pid);
    uint32_t at = 0;
    while (at < threads.count && !state_of(pid, threads.items[at]))
        at++;
    pid_t found = at < threads.count ? (pid_t)threads.items[at] : pid;
    vec_free(&threads);
    return found;
}

static bool make_room_for(const perf_rings *rings, uint64_t threads, error *e)
{
    uint64_t needed = (threads + 1) * perf_rings_count(rings) + SPARE_DESCRIPTORS;
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
    return needed <= limit.rlim_max ||
           fail(e, "sampling %llu threads on %u cores takes %llu descriptors, and `ulimit -Hn` allows only %llu",
                (unsigned long long)threads, perf_rings_count(rings) / RING_KINDS, (unsigned long long)needed,
                (unsigned long long)limit.rlim_max);
}

static bool add_new_threads(perf_rings *rings, pid_t pid, map *added, error *e)
{
    bool later_round = added->count > 0;
    id_list threads = threads_of(pid);
    uint64_t total = added->count;
    vec_each (const uint32_t, thread, &threads)
        total += !map_get(added, *thread);
    bool sound = make_room_for(rings, total, e);
    for (uint32_t i = 0; sound && i < threads.count; i++) {
        uint32_t thread = threads.items[i];
        int code = map_add(added, thread, 1) ? 0 : perf_rings_add_thread(rings, (pid_t)thread, later_round);
        if (code != 0 && code != ESRCH && state_of(pid, thread))
            sound = explain_refused_process(code, pid, (pid_t)thread, e);
    }
    vec_free(&threads);
    return sound;
}

/* A thread that starts meanwhile inherits all, some or none of its parent's events, and nothing tells which. So it gets
 * its own in the next round, and the rings drop what comes twice. In a process that never stops starting threads, those
 * of the last rounds have parents that were added long before. */
static bool add_all_threads(perf_rings *rings, pid_t pid, error *e)
{
    map added = {0};
    bool sound = add_new_threads(rings, pid, &added, e);
    for (size_t round = 1, before = 0; sound && added.count > before && round < MOST_ROUNDS; round++) {
        before = added.count;
        usleep(BETWEEN_ROUNDS_US);
        sound = add_new_threads(rings, pid, &added, e);
    }
    map_free(&added);
    return sound;
}

/* Whether a thread that is ready also has a core is unknown until its first sample or switch. */
static void enter_threads(process_table *table, process_image *image)
{
    id_list threads = threads_of((pid_t)image->pid);
    vec_each (const uint32_t, thread, &threads) {
        char state = state_of((pid_t)image->pid, *thread);
        if (!state)
            continue;
        system_thread *t = process_table_find_thread(table, image->pid, *thread, image->start_ns);
        process_table_mark_switch(t, state == 'R' ? THREAD_UNKNOWN : THREAD_BLOCKED, 0, image->start_ns);
    }
    vec_free(&threads);
}

/* Through any of its threads, since the first may have ended. */
static bool read_code(process_table *table, pid_t pid, address_space *code, error *e)
{
    id_list threads = threads_of(pid);
    bool alive = false;
    for (uint32_t i = 0; i < threads.count && code->mappings.count == 0; i++) {
        address_space_read(code, &table->book, threads.items[i]);
        alive |= state_of(pid, threads.items[i]) != 0;
    }
    vec_free(&threads);
    if (code->mappings.count > 0)
        return true;
    return alive
               ? fail(e, "/proc/%d/maps shows no code: it is a thread of the kernel, or this user may not read it", pid)
               : fail(e, "process %d has ended", pid);
}

const process_image *follow_running_process(perf_rings *rings, process_table *table, pid_t pid, error *e)
{
    char status[OS_PAGE_BYTES];
    bool sound = read_status(pid, (uint32_t)pid, status) || fail(e, "there is no process %d", pid);
    if (!sound || !add_all_threads(rings, pid, e))
        return NULL;

    /* Whatever changes from here on has a record, and whatever came before is in /proc. */
    uint64_t start_ns = perf_rings_restart(rings);
    address_space code = {.pid = (uint32_t)pid};
    if (!read_code(table, pid, &code, e))
        return NULL;
    char name[OS_THREAD_NAME_BYTES];
    process_image *image =
        process_table_begin_image(table, (uint32_t)pid, (uint32_t)status_number(status, "PPid"),
                                  ztk_os_thread_name((uint32_t)pid, (uint32_t)pid, name) ? name : "", start_ns);
    image->code = code;
    image->code_read_ns = start_ns;
    enter_threads(table, image);
    return image;
}
