#include "shards.h"

#include "profile.h"

#include <pthread.h>

static struct shard {
    const char *name;
    pthread_mutex_t mutex;
    long sum;
} shards[] = {{"even keys", PTHREAD_MUTEX_INITIALIZER, 0}, {"odd keys", PTHREAD_MUTEX_INITIALIZER, 0}};

long shards_add(unsigned key, long amount)
{
    SHARDS_ZONE("add");
    struct shard *shard = &shards[key % 2];
    SHARDS_LOCK(&shard->mutex, shard->name);
    long sum = shard->sum += amount;
    SHARDS_PLOT(shard->name, sum);
    SHARDS_UNLOCK(&shard->mutex);
    return sum;
}
