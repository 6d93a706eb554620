#include "record/session/strays.h"

#include "platform/clock.h"
#include "platform/os.h"
#include "record/session/binary.h"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define LOOK_EVERY_NS MILLISECONDS(50)

/* A process that offers its pool waits until it is found, and where there was one there are often more. */
#define EAGER_EVERY_NS MILLISECONDS(2)
#define EAGER_FOR_NS MILLISECONDS(2000)

/* The longer a process has been quiet, the less often it is looked at. */
#define SLOWEST_EVERY_NS MILLISECONDS(800)

/* Looking takes at most one part in this many of the recorder's time. */
enum { TIME_SHARE = 100, EAGER_TIME_SHARE = 10 };

/* A program holds its client for a moment before that starts, so one sighting proves nothing. */
#define SUSPECT_AFTER_NS MILLISECONDS(40)

#define POOL_FILE "/memfd:zonetick (deleted)"

typedef struct {
    uint64_t first_ns, next_ns;
    uint64_t idle_since_ns; /* since when it has held a client that does not record; or 0 */
    bool suspect;           /* to be marked, unless it arrives after all */
    bool gone;              /* which is acted on at the next look, since its greeting may still be on its way */
    process_status status;
} watched_process;

/* ---- Pools that are offered ---- */

static bool accept_offer(const strays *s, pid_t pid, int pool_fd, arrival *found)
{
    /* Sealed, so that it cannot shrink under the mapping. */
    int seals = fcntl(pool_fd, F_GET_SEALS);
    if (seals < 0 || !(seals & F_SEAL_SHRINK) || lseek(pool_fd, 0, SEEK_END) < (off_t)sizeof(pool_header))
        return false;
    pool_header *header = mmap(NULL, sizeof *header, PROT_READ | PROT_WRITE, MAP_SHARED, pool_fd, 0);
    if (header == MAP_FAILED)
        return false;
    /* While it waits, so that we learn how it ends. */
    int pid_fd = (int)syscall(SYS_pidfd_open, pid, 0);
    uint32_t open = offer_for(s->listener->variable + RECORDER_KEY_BYTES);
    bool taken = atomic_compare_exchange_strong(&header->offer, &open, OFFER_TAKEN);
    if (taken) {
        *found = (arrival){pid, header->facts.version, pool_fd, pid_fd};
        ztk_os_wake(&header->offer);
    } else if (pid_fd >= 0) {
        close(pid_fd);
    }
    munmap(header, sizeof *header);
    return taken;
}

static bool fetch_offer(strays *s, pid_t pid)
{
    char path[40];
    snprintf(path, sizeof path, "/proc/%d/fd", (int)pid);
    DIR *open_files = opendir(path);
    int folder = open_files ? dirfd(open_files) : -1;
    bool taken = false;
    for (const struct dirent *entry; folder >= 0 && !taken && (entry = readdir(open_files));) {
        char target[sizeof POOL_FILE + 1] = "";
        if (readlinkat(folder, entry->d_name, target, sizeof target - 1) < 0 || strcmp(target, POOL_FILE) != 0)
            continue;
        int pool_fd = openat(folder, entry->d_name, O_RDWR | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
        arrival found;
        taken = pool_fd >= 0 && accept_offer(s, pid, pool_fd, &found);
        if (taken)
            *vec_add(&s->arrivals) = found;
        else if (pool_fd >= 0)
            close(pool_fd);
    }
    if (open_files)
        closedir(open_files);
    return taken;
}

/* ---- Clients that do not record ---- */

/* A line of the maps is "ADDRESSES PERMISSIONS OFFSET DEVICE INODE PATH". */
static bool line_has_client(strays *s, pid_t pid, const char *line)
{
    enum { WITHOUT = 1, WITH = 2 };
    const char *permissions = strchr(line, ' ');
    const char *path = strchr(line, '/');
    const char *device = path && permissions[3] == 'x' ? strchr(line, ':') : NULL;
    if (!device)
        return false;
    uint64_t key = ztk_hash(text_of(device));
    if (!map_get(&s->clients, key)) {
        bytes whole = {0};
        bytes_printf(&whole, "/proc/%d/root%s", (int)pid, path);
        map_set(&s->clients, key, file_has_client(whole.data) || file_has_client(path) ? WITH : WITHOUT);
        ztk_bytes_free(&whole);
    }
    return map_get(&s->clients, key) == WITH;
}

static const char *variable_in(const bytes *environment, const char *name_and_sign)
{
    for (const char *at = environment->data; at < environment->data + environment->size; at += strlen(at) + 1) {
        if (strncmp(at, name_and_sign, strlen(name_and_sign)) == 0)
            return at + strlen(name_and_sign);
    }
    return NULL;
}

/* It may have been told to record elsewhere, or not at all; or `ldd` has only loaded it. */
static bool should_record_here(const strays *s, const bytes *environment)
{
    const char *recorder = variable_in(environment, RECORDER_VARIABLE "=");
    if (variable_in(environment, "LD_TRACE_LOADED_OBJECTS="))
        return false;
    if (recorder)
        return strcmp(recorder, s->listener->variable) == 0;
    return !variable_in(environment, "ZONETICK_OUTPUT=") && !variable_in(environment, "ZONETICK_LISTEN=");
}

static void examine(strays *s, pid_t pid, watched_process *w, uint64_t now_ns)
{
    bytes content = {0};
    bool idle = false;
    /* One with a pool is on its way here, or is a fork, which says for itself if it fails. */
    if (read_process_file(pid, "maps", &content) && strstr(content.data, POOL_FILE)) {
        s->eager_until_ns = fetch_offer(s, pid) ? now_ns + EAGER_FOR_NS : s->eager_until_ns;
    } else if (s->descendants.root == 0) {
        for (char *rest = content.data, *line; !idle && (line = strsep(&rest, "\n"));)
            idle = line_has_client(s, pid, line);
    }
    if (idle) {
        read_process_file(pid, "environ", &content);
        idle = should_record_here(s, &content);
    }
    ztk_bytes_free(&content);
    w->idle_since_ns = !idle ? 0 : w->idle_since_ns ? w->idle_since_ns : now_ns;
    if (idle && !w->suspect && now_ns - w->idle_since_ns >= SUSPECT_AFTER_NS)
        w->suspect = read_process_status(pid, &w->status);
    w->next_ns = idle && !w->suspect ? 0 : now_ns + min_u64((now_ns - w->first_ns) / 4, SLOWEST_EVERY_NS);
}

static void stop_watching(strays *s, pid_t pid, watched_process *w, bool alive)
{
    if (w->suspect)
        missed_mark(&s->missed, pid, w->status.parent, alive, w->status.name, UNRECORDED_UNREACHABLE);
    free(w);
}

void strays_follow(strays *s, pid_t pid)
{
    descendants_free(&s->descendants);
    s->descendants = (descendants){.root = pid};
}

void strays_note_arrival(strays *s, pid_t pid)
{
    free(map_find(&s->watched, (uint64_t)pid));
    map_remove(&s->watched, (uint64_t)pid);
}

void strays_check_forks(strays *s, recorded_process *p)
{
    if (missed_check_forks(&s->missed, p)) {
        s->look_at_all = true;
        s->descendants.newest_pid = 0;
    }
}

bool strays_due(const strays *s, uint64_t now_ns)
{
    return s->look_at_all || now_ns >= s->next_look_ns;
}

void strays_look(strays *s, recorded_process *const *recorded, size_t count)
{
    map recording = {0};
    for (size_t i = 0; i < count; i++) {
        if (recorded[i]->recording)
            map_set(&recording, (uint64_t)recorded[i]->pid, 1);
    }
    uint64_t now_ns = ztk_os_monotonic_ns();
    descendants_update(&s->descendants);
    map watched = {0};
    vec_each (const pid_t, pid, &s->descendants.pids) {
        watched_process *w = map_find(&s->watched, (uint64_t)*pid);
        if (map_get(&recording, (uint64_t)*pid))
            continue;
        if (!w)
            *(w = NEW(watched_process)) = (watched_process){.first_ns = now_ns};
        map_remove(&s->watched, (uint64_t)*pid);
        map_put(&watched, (uint64_t)*pid, w);
        if (s->look_at_all || now_ns >= w->next_ns)
            examine(s, *pid, w, now_ns);
    }
    map_each (entry, &s->watched) {
        watched_process *w = entry->value.pointer;
        if (w->gone || !w->suspect) {
            stop_watching(s, (pid_t)entry->key, w, false);
        } else {
            w->gone = true;
            map_put(&watched, entry->key, w);
        }
    }
    map_free(&s->watched);
    map_free(&recording);
    s->watched = watched;
    s->look_at_all = false;

    bool eager = now_ns < s->eager_until_ns;
    uint64_t cost_ns = ztk_os_monotonic_ns() - now_ns;
    s->next_look_ns = now_ns + min_u64(max_u64(eager ? EAGER_EVERY_NS : LOOK_EVERY_NS,
                                               cost_ns * (eager ? EAGER_TIME_SHARE : TIME_SHARE)),
                                       SLOWEST_EVERY_NS);
}

/* ---- Scripts that outlive the program ---- */

/* A shell is there only to start programs. Another interpreter may as well be a server that starts none. */
typedef enum { RUNS_NO_SCRIPT, RUNS_INTERPRETER, RUNS_SHELL } script_kind;

static script_kind script_kind_of(pid_t pid)
{
    char link[40];
    char path[OS_PATH_BYTES] = "";
    snprintf(link, sizeof link, "/proc/%d/exe", (int)pid);
    const char *name = readlink(link, path, sizeof path - 1) > 0 ? strrchr(path, '/') : NULL;
    if (name && fnmatch("/?(a|ba|da|fi|k|mk|tc|z)sh", name, FNM_EXTMATCH) == 0)
        return RUNS_SHELL;
    bool interpreter = name && fnmatch("/@(busybox|make|node|perl|python|ruby)*([0-9.])", name, FNM_EXTMATCH) == 0;
    return interpreter ? RUNS_INTERPRETER : RUNS_NO_SCRIPT;
}

bool strays_run_script(strays *s)
{
    vec_each (const pid_t, pid, &s->descendants.pids) {
        if (script_kind_of(*pid) != RUNS_NO_SCRIPT)
            return true;
    }
    return false;
}

void strays_finish(strays *s, bool scripts_too)
{
    map_each (entry, &s->watched) {
        pid_t pid = (pid_t)entry->key;
        process_status now;
        bool alive = read_process_status(pid, &now) && now.alive;
        if (scripts_too && script_kind_of(pid) == RUNS_SHELL)
            missed_mark(&s->missed, pid, now.parent, now.alive, now.name, UNRECORDED_LEFT_SCRIPT);
        stop_watching(s, pid, entry->value.pointer, alive);
    }
    map_free(&s->watched);
    map_free(&s->clients);
    vec_free(&s->arrivals);
    descendants_free(&s->descendants);
}
