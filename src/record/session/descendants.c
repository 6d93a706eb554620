#include "record/session/descendants.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NOT_OURS = 1, OURS = 2, MOST_GENERATIONS = 4096 };

bool read_process_file(pid_t pid, const char *file, bytes *content)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", (int)pid, file);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    content->size = 0;
    for (ssize_t size = 1; fd >= 0 && size > 0; content->size += size > 0 ? (size_t)size : 0) {
        bytes_reserve(content, 4096);
        size = read(fd, content->data + content->size, content->capacity - content->size);
    }
    if (fd >= 0)
        close(fd);
    bytes_c_string(content);
    return content->size > 0;
}

bool read_process_status(pid_t pid, process_status *status)
{
    /* The id, the name in brackets, the state and the parent. */
    bytes line = {0};
    const char *name = read_process_file(pid, "stat", &line) ? strchr(line.data, '(') : NULL;
    const char *end = name ? strrchr(name, ')') : NULL;
    bool sound = end && strlen(end) > 4;
    *status = (process_status){0};
    if (sound) {
        *status = (process_status){.parent = (pid_t)strtol(end + 4, NULL, 10), .alive = end[2] != 'Z'};
        snprintf(status->name, sizeof status->name, "%.*s", (int)(end - name - 1), name + 1);
    }
    ztk_bytes_free(&line);
    return sound;
}

/* Orphans come to the recorder, so each descendant's line of parents leads to it. Returns 0 if the line broke. */
static uint64_t trace_parents(const map *known, pid_t root, pid_t pid)
{
    process_status status = {.parent = pid};
    for (int i = 0; i < MOST_GENERATIONS && read_process_status(status.parent, &status); i++) {
        if (status.parent == (root ? root : getpid()) || pid == root)
            return OURS;
        uint64_t answer = status.parent == 0 ? NOT_OURS : map_get(known, (uint64_t)status.parent);
        if (answer)
            return answer;
    }
    return 0;
}

bool is_descendant(pid_t pid)
{
    return trace_parents(&(map){0}, 0, pid) == OURS;
}

/* The last field of /proc/loadavg; 0 if the system does not tell. */
static uint64_t newest_pid(void)
{
    bytes line = {0};
    const char *field = read_process_file(getpid(), "../loadavg", &line) ? strrchr(line.data, ' ') : NULL;
    uint64_t pid = field ? strtoull(field, NULL, 10) : 0;
    ztk_bytes_free(&line);
    return pid;
}

static bool proc_is_ours(void)
{
    char self[16] = "";
    return readlink("/proc/self", self, sizeof self - 1) > 0 && strtol(self, NULL, 10) == getpid();
}

void descendants_update(descendants *d)
{
    uint64_t newest = newest_pid();
    if ((newest != 0 && newest == d->newest_pid) || !proc_is_ours())
        return;
    d->pids.count = 0;
    map known = {0};
    DIR *all = opendir("/proc");
    for (const struct dirent *entry; all && (entry = readdir(all));) {
        pid_t pid = (pid_t)strtol(entry->d_name, NULL, 10);
        if (pid <= 0)
            continue;
        uint64_t answer = map_get(&d->known, (uint64_t)pid);
        answer = answer ? answer : trace_parents(&d->known, d->root, pid);
        if (answer)
            map_set(&known, (uint64_t)pid, answer);
        if (answer == OURS)
            *vec_add(&d->pids) = pid;
    }
    if (all)
        closedir(all);
    /* A process has its id a moment before it is listed, so only a second look that finds the same is trusted. */
    d->newest_pid = newest == d->seen_pid && known.count == d->known.count ? newest : 0;
    d->seen_pid = newest;
    map_free(&d->known);
    d->known = known;
}

void descendants_disown(descendants *d)
{
    if (waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED | WNOHANG | WNOWAIT) == 0)
        descendants_update(d);
    while (d->pids.count > 0)
        map_set(&d->known, (uint64_t)d->pids.items[--d->pids.count], NOT_OURS);
}

void descendants_free(descendants *d)
{
    vec_free(&d->pids);
    map_free(&d->known);
}
