/* chrome_json MEGABYTES: prints that much of Chrome's trace JSON, and then on standard error how many zones it has.
 *
 * It is as hard on an importer as real files are. Each thread's events come in long stretches, so the file is far from
 * sorted; children come before their parents; and there are arguments, counters, async pairs, flows and zones that
 * cross. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { THREADS = 32, TASKS_IN_STRETCH = 5000, ZONES_IN_TASK = 6, TASK_US = 100 };

static uint64_t written;

static void begin_event(char phase, const char *name, unsigned variant, unsigned thread, uint64_t time_us)
{
    written += (uint64_t)printf(
        ",\n{\"ph\":\"%c\",\"cat\":\"bench\",\"name\":\"%s %u\",\"pid\":%u,\"tid\":%u,\"ts\":%" PRIu64 ".%03u", phase,
        name, variant, 100 + thread / 8, thread, time_us, (unsigned)(time_us * 7919 % 1000));
}

static void end_event(const char *key, uint64_t number, const char *after)
{
    written += (uint64_t)printf(",%s%" PRIu64 "%s}", key, number, after);
}

static void put_task(unsigned thread, uint64_t task)
{
    uint64_t now_us = UINT64_C(1700000000000000) + task * TASK_US;
    uint64_t id = task * THREADS + thread;
    unsigned variant = (unsigned)(id * 2654435761U % 997);
    begin_event('B', "task", 0, thread, now_us);
    end_event("\"args\":{\"queue\":", task % 7, "}");
    for (uint64_t i = 0; i < 3; i++) {
        begin_event('X', "step", variant + (unsigned)i, thread, now_us + 4 + 20 * i);
        end_event("\"dur\":12.5,\"args\":{\"detail\":\"src/some/folder/file_", id % 100003, ".cpp\"}");
    }
    begin_event('X', "steps", 0, thread, now_us + 2);
    end_event("\"dur\":", 70, "");
    begin_event('X', "late", 0, thread, now_us + 80);
    end_event("\"dur\":", task % 16 ? 5 : 30, "");
    begin_event('s', "hand over", 0, thread, now_us + 81);
    end_event("\"id\":", id + THREADS, "");
    begin_event('f', "hand over", 0, thread, now_us + 3);
    end_event("\"bp\":\"e\",\"id\":", id, "");
    begin_event("be"[task % 2], "request", 0, thread, now_us + 50);
    end_event("\"id\":", task / 2 * THREADS + thread, "");
    begin_event('C', "queue", thread, thread, now_us + 85);
    end_event("\"args\":{\"length\":", id % 89, "}");
    begin_event('E', "task", 0, thread, now_us + 90);
    end_event("\"args\":{\"result\":", id % 3, "}");
}

int main(int argc, char **argv)
{
    uint64_t wanted = argc == 2 ? strtoull(argv[1], NULL, 10) * 1000000 : 0;
    uint64_t tasks = 0;
    printf("{\"traceEvents\":[{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":100,\"args\":{\"name\":\"bench\"}}");
    for (; written < wanted; tasks++) {
        uint64_t stretch = tasks / TASKS_IN_STRETCH;
        put_task((unsigned)(stretch % THREADS), stretch / THREADS * TASKS_IN_STRETCH + tasks % TASKS_IN_STRETCH);
    }
    puts("]}");
    fprintf(stderr, "%" PRIu64 "\n", tasks * ZONES_IN_TASK);
    return fflush(stdout) != 0;
}
