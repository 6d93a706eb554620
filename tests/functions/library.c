/* A library, or a plug-in, whose one function has the name that NAME gives. */
#include <zonetick.h>

#ifndef NAME
#define NAME in_library
#endif

static volatile int sink;

static __attribute__((noinline)) void NAME(void)
{
    ZTK_ZONE("marked in library");
    sink++;
}

__attribute__((constructor)) static void library_starts(void)
{
    sink++;
}

__attribute__((visibility("default"))) void library_entry(void);
void library_entry(void)
{
    NAME();
}
