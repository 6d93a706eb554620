#include "serve/comparison.h"

#include <unistd.h>

bool comparison_open(comparison *c, const char *const *paths, size_t count)
{
    pthread_mutex_init(&c->looking, NULL);
    pthread_mutex_init(&c->making, NULL);
    c->runs = ztk_heap_zeroed(count * sizeof *c->runs);
    for (; c->run_count < count; c->run_count++) {
        compared_run *run = &c->runs[c->run_count];
        run->feed = file_feed_open(&run->file, paths[c->run_count], false);
        run->edition.fd = -1;
    }
    return comparison_result(c) != NULL;
}

uint64_t comparison_version(comparison *c)
{
    uint64_t version = 0;
    pthread_mutex_lock(&c->looking);
    for (compared_run *run = c->runs; run < c->runs + c->run_count; run++) {
        run->feed.refresh(run->feed.context, &run->edition, false);
        version = HASH_OF(version, run->edition.identity, run->file.locked ? 0 : run->edition.size);
    }
    pthread_mutex_unlock(&c->looking);
    return version;
}

const diff_result *comparison_result(comparison *c)
{
    uint64_t version = comparison_version(c);
    if (version == c->made_version)
        return c->result;
    if (c->made)
        diff_close(c->made);
    c->made = c->add_runs(c->context);
    c->result = c->made ? diff_compare(c->made) : NULL;
    c->made_version = version;
    return c->result;
}

void comparison_close(comparison *c)
{
    for (compared_run *run = c->runs; run < c->runs + c->run_count; run++) {
        file_feed_close(&run->file);
        if (run->edition.fd >= 0)
            close(run->edition.fd);
    }
    free(c->runs);
    if (c->made)
        diff_close(c->made);
    pthread_mutex_destroy(&c->looking);
    pthread_mutex_destroy(&c->making);
}
