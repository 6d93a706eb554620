/* A program to attach to. Its threads serve requests until it is told to quit. A test gives an order by making a file
 * of that name, which is removed once the order has been carried out. */
#include <zonetick.h>
#include <zonetick/counters.h>

#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

ZTK_COUNTER(replies);

static void *serve(void *pause)
{
    ZTK_THREAD_NAME("server");
    for (;;) {
        ZTK_ZONE("request");
        for (volatile int i = 0; pause && i < 20000; i++) {
        }
        {
            ZTK_ZONE("reply");
            ZTK_COUNT(replies);
        }
        if (pause)
            usleep(200);
    }
    return NULL;
}

static void run_child(bool stays)
{
    pid_t child = fork();
    if (child == 0 && stays) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        serve(&child);
    }
    if (child == 0) {
        {
            ZTK_ZONE("child");
        }
        _exit(0);
    }
    if (!stays)
        waitpid(child, NULL, 0);
}

static void record_to_own_file(void)
{
    ztk_options options = ZTK_OPTIONS_INIT;
    options.output = "own.ztk";
    if (ztk_start(&options) != ZTK_OK)
        abort();
    {
        ZTK_ZONE("own");
    }
    if (ztk_stop() != ZTK_OK)
        abort();
}

static bool ordered(const char *order)
{
    return access(order, F_OK) == 0;
}

int main(int count, char **words)
{
    ZTK_ZONE("main");
    for (int i = 0; i < 3; i++) {
        pthread_t thread;
        pthread_create(&thread, NULL, serve, count > 1 ? NULL : words);
    }
    for (; !ordered("quit"); usleep(1000)) {
        if (ordered("ready"))
            unlink("ready");
        if (ordered("idle") && !ztk_is_recording())
            unlink("idle");
        if (ordered("recording") && ztk_is_recording())
            unlink("recording");
        if (ordered("fork")) {
            run_child(false);
            unlink("fork");
        }
        if (ordered("spawn")) {
            run_child(true);
            unlink("spawn");
        }
        if (ordered("own")) {
            record_to_own_file();
            unlink("own");
        }
        if (ordered("leave") && unlink("leave") == 0)
            pthread_exit(NULL);
        if (ordered("exec") && unlink("exec") == 0)
            execv("/proc/self/exe", words);
    }
    exit(7);
}
