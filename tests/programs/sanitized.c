/* For a build with ThreadSanitizer around a client without it. It has no race, and forks while it has one thread. */
#include <zonetick.h>

#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static void *talk(void *unused)
{
    for (int i = 0; i < 20000; i++) {
        ZTK_ZONE("talk");
        ZTK_TEXTF("a text that is long enough to be copied by a call of memcpy, number %d", i);
    }
    return unused;
}

static int talk_in_two_threads(void)
{
    pthread_t other;
    if (pthread_create(&other, NULL, talk, NULL) != 0)
        return 1;
    talk(NULL);
    return pthread_join(other, NULL);
}

int main(void)
{
    talk(NULL);
    pid_t child = fork();
    int status = 0;
    if (child != 0 && waitpid(child, &status, 0) != child)
        return 1;
    return talk_in_two_threads() != 0 || status != 0;
}
