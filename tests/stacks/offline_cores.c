/* Preloaded into the recorder: a virtual machine with room for 240 cores. The kernel opens an event on a core that is
 * offline without complaint, and charges for its ring; here a request for the last ends the recorder. */
#include <dlfcn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

long sysconf(int name)
{
    union {
        void *found;
        long (*call)(int);
    } real = {dlsym(RTLD_NEXT, "sysconf")};
    return name == _SC_NPROCESSORS_CONF ? 240 : real.call(name);
}

long syscall(long sysno, ...)
{
    union {
        void *found;
        long (*call)(long, ...);
    } real = {dlsym(RTLD_NEXT, "syscall")};
    long words[6];
    va_list arguments;
    va_start(arguments, sysno);
    for (int i = 0; i < 6; i++)
        words[i] = va_arg(arguments, long);
    va_end(arguments);
    if (sysno == SYS_perf_event_open && (int)words[2] == 239 && sysconf(_SC_NPROCESSORS_ONLN) < 240)
        abort();
    return real.call(sysno, words[0], words[1], words[2], words[3], words[4], words[5]);
}
