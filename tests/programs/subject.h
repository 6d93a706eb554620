/* The program that the tests record: `subject SCENE [ARGUMENTS]` plays one scene. */
#ifndef ZTK_TESTS_SUBJECT_H
#define ZTK_TESTS_SUBJECT_H

#include <zonetick.h>

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The arguments end in NULL. */
typedef int scene_function(char **arguments);
void add_scene(const char *name, scene_function *play);

#define SCENE(name) \
    static scene_function scene_##name; \
    __attribute__((constructor)) static void add_##name(void) \
    { \
        add_scene(#name, scene_##name); \
    } \
    static int scene_##name(__attribute__((unused)) char **arguments)

#define NOINLINE __attribute__((noinline))

/* Ends the program with status 99 if the condition is false. */
#define EXPECT(condition) expect(condition, #condition, __LINE__)
void expect(bool holds, const char *condition, int line);

long number(const char *argument);
void sleep_ms(long ms);
void work(long zones); /* each named "work" */

/* Files are how a test and its subject tell each other where they are. */
void announce(const char *path);
bool announced(const char *path);
void await(const char *path);

pthread_t start_thread(void *(*run)(void *), void *argument);

#endif
