/* Programs with workers, for a client that drains its own events. */
#include "subject.h"

#include <signal.h>
#include <sys/wait.h>

static void *work_briefly(void *unused)
{
    work(1);
    return unused;
}

static _Noreturn void end_abruptly(const char *how)
{
    if (strcmp(how, "kill") == 0)
        kill(getpid(), SIGKILL);
    if (strcmp(how, "exec") == 0)
        execl("/proc/self/exe", "successor", "work", "7", (char *)NULL);
    _exit(0);
}

/* _exit|kill|exec WORKERS ZONES [FILE]: one after another, each does a job with a thread and the zones in it, and ends
 * that way. With a file, the job lasts until that is there. */
SCENE(abrupt_workers)
{
    work(1);
    for (long i = number(arguments[1]); i > 0; i--) {
        if (fork() != 0) {
            EXPECT(wait(NULL) > 0);
            continue;
        }
        ZTK_BEGIN(job, "job");
        pthread_join(start_thread(work_briefly, NULL), NULL);
        work(number(arguments[2]));
        if (arguments[3])
            await(arguments[3]);
        ZTK_END(job);
        end_abruptly(arguments[0]);
    }
    return 0;
}

/* Leaves a child, which has one zone and calls _exit once the file "go" is there. */
SCENE(abrupt_orphan)
{
    if (fork() != 0)
        return 0;
    await("go");
    work(1);
    announce("done");
    _exit(0);
}

static _Noreturn void serve_until_told(void)
{
    while (!announced("stop")) {
        ZTK_ZONE("serve");
        sleep_ms(1);
    }
    _exit(0);
}

/* Has two workers from the start. Once the file "go" is there, 20 more do 5 zones each; and after "deeper", a worker's
 * own fork does. */
SCENE(forking_server)
{
    for (int i = 0; i < 2; i++) {
        if (fork() == 0)
            serve_until_told();
    }
    announce("running");
    await("go");
    for (int i = 0; i < 20; i++) {
        pid_t worker = fork();
        if (worker == 0) {
            work(5);
            _exit(0);
        }
        EXPECT(waitpid(worker, NULL, 0) == worker);
    }
    announce("done");
    await("deeper");
    if (fork() == 0) {
        if (fork() == 0)
            serve_until_told();
        _exit(wait(NULL) < 0);
    }
    while (wait(NULL) > 0) {
    }
    return 0;
}

/* ZONES: once it is being recorded, a fork does them, stops recording, and makes a recording of its own. */
SCENE(fork_goes_its_own_way)
{
    while (!ztk_is_recording())
        sleep_ms(1);
    if (fork() == 0) {
        work(number(arguments[0]));
        ztk_options options = ZTK_OPTIONS_INIT;
        options.output = "own.ztk";
        EXPECT(ztk_stop() == ZTK_OK && ztk_start(&options) == ZTK_OK);
        work(3);
        _exit(ztk_stop() != ZTK_OK);
    }
    int status = -1;
    EXPECT(wait(&status) > 0 && status == 0);
    return 0;
}
