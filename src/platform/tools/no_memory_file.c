#include "platform/memory_file.h"

/* It is asked for only once a file on disk could not be had, so errno keeps the reason for that. */
int memory_file_open(const char *name)
{
    (void)name;
    return -1;
}
