#include "queue.h"

#include <zonetick.h>

void queue_put(queue *q, char *path)
{
    pthread_mutex_lock(&q->mutex);
    while (q->count == QUEUE_CAPACITY) {
        ZTK_ZONE_COLOR("wait for room", ZTK_COLOR_GRAY);
        pthread_cond_wait(&q->changed, &q->mutex);
    }
    q->paths[(q->first + q->count++) % QUEUE_CAPACITY] = path;
    ZTK_PLOT("files queued", q->count);
    pthread_cond_broadcast(&q->changed);
    pthread_mutex_unlock(&q->mutex);
}

char *queue_take(queue *q)
{
    pthread_mutex_lock(&q->mutex);
    while (q->count == 0 && !q->closed) {
        ZTK_ZONE_COLOR("wait for a file", ZTK_COLOR_GRAY);
        pthread_cond_wait(&q->changed, &q->mutex);
    }
    char *path = NULL;
    if (q->count > 0) {
        path = q->paths[q->first];
        q->first = (q->first + 1) % QUEUE_CAPACITY;
        q->count--;
        ZTK_PLOT("files queued", q->count);
        pthread_cond_broadcast(&q->changed);
    }
    pthread_mutex_unlock(&q->mutex);
    return path;
}

void queue_close(queue *q)
{
    pthread_mutex_lock(&q->mutex);
    q->closed = true;
    pthread_cond_broadcast(&q->changed);
    pthread_mutex_unlock(&q->mutex);
}
