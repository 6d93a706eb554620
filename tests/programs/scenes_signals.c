/* A program that answers signals as a server does. */
#include "subject.h"

#include <fcntl.h>
#include <signal.h>

/* [default]: prints the number of each signal, or leaves them all alone. Saves and ends once the file "stop" is there.
 */
SCENE(server)
{
    sigset_t taken;
    sigemptyset(&taken);
    if (!arguments[0])
        sigfillset(&taken);
    pthread_sigmask(SIG_BLOCK, &taken, NULL);
    int pid = open("pid", O_WRONLY | O_CREAT, 0666);
    EXPECT(dprintf(pid, "%d\n", (int)getpid()) > 0);
    close(pid);
    announce("running");
    for (int round = 0; !announced("stop"); round++) {
        EXPECT(round < 20000 && announced("running"));
        int caught = sigtimedwait(&taken, NULL, &(struct timespec){.tv_nsec = 5000000});
        if (caught > 0) {
            ZTK_ZONE("signal");
            printf("%d\n", caught);
            fflush(stdout);
        }
    }
    ZTK_ZONE("save");
    return 0;
}
