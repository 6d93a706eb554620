#include "platform/memory_file.h"

#include <sys/mman.h>

int memory_file_open(const char *name)
{
    return memfd_create(name, MFD_CLOEXEC);
}
