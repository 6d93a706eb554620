/* A program for the recorders of other systems: family SCENE [ARGUMENT...]. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier,cert-*) */
#endif

#include <zonetick.h>

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#ifdef _WIN32
#include <process.h>
#include <windows.h>

static void start_child(char **arguments, char **environment)
{
    _spawnve(_P_NOWAIT, arguments[0], (const char *const *)arguments, (const char *const *)environment);
}

static void end_abruptly(void)
{
    TerminateProcess(GetCurrentProcess(), 9);
}

static void crash(void)
{
    SetErrorMode(SEM_NOGPFAULTERRORBOX);
    *(volatile int *)(volatile uintptr_t){0} = 1;
}
#else
static void start_child(char **arguments, char **environment)
{
    if (fork() == 0) {
        execve(arguments[0], arguments, environment ? environment : environ);
        _exit(1);
    }
}

static void end_abruptly(void)
{
    _exit(9);
}

static void crash(void)
{
    raise(SIGSEGV);
}
#endif

static volatile sig_atomic_t interrupted;

static void note_interrupt(int number)
{
    interrupted = number;
}

static void work(long count)
{
    for (long i = 0; i < count; i++) {
        ZTK_ZONE("work");
    }
}

/* Says that it has got this far, and goes on once there is a file named stop. */
static void wait_for_stop(void)
{
    FILE *ready = fopen("ready", "w");
    if (ready)
        fclose(ready);
    while (!interrupted && access("stop", F_OK) != 0)
        usleep(10000);
}

int main(int argc, char **argv)
{
    const char *scene = argc > 1 ? argv[1] : "";
    long number = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    work(strcmp(scene, "work") == 0 ? number : 1000);
    ZTK_ZONE("last");
    if (strcmp(scene, "exit") == 0)
        return (int)number;
    if (strcmp(scene, "abrupt") == 0)
        end_abruptly();
    if (strcmp(scene, "crash") == 0)
        crash();
    if (strcmp(scene, "handles") == 0)
        signal(SIGINT, note_interrupt);
    if (strcmp(scene, "waits") == 0 || strcmp(scene, "handles") == 0)
        wait_for_stop();
    if (strcmp(scene, "snapshot") == 0)
        ZTK_SNAPSHOT("asked");
    for (int i = 2; strcmp(scene, "echo") == 0 && i < argc; i++)
        printf("[%s]", argv[i]);
    /* starts COUNT SCENE...: it does not wait for them. With starts_bare they get an environment of their own. */
    for (long i = 0; strncmp(scene, "starts", 6) == 0 && i < number; i++) {
        argv[2] = argv[0];
        start_child(argv + 2, scene[6] ? (char *[]){(char[]){"OWN=1"}, NULL} : NULL);
    }
    return interrupted ? 7 : 0;
}
