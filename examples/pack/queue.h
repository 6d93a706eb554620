/* A bounded queue of paths, from the thread that lists files to those that compress them. */
#ifndef PACK_QUEUE_H
#define PACK_QUEUE_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>

enum { QUEUE_CAPACITY = 64 };

typedef struct {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    char *paths[QUEUE_CAPACITY];
    size_t first, count;
    bool closed;
} queue;

#define QUEUE_INIT {.mutex = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER}

/* The path is handed over, and is freed by whoever takes it. */
void queue_put(queue *q, char *path);

/* NULL once the queue is closed and empty. */
char *queue_take(queue *q);
void queue_close(queue *q);

#endif
