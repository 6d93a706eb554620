/* Windows has no modes. A new file may be read by those whom its folder admits. */
#include "base/file_mode.h"

mode_t mode_for_new(mode_t usual, const char *path, char *const *sources)
{
    (void)path, (void)sources;
    return usual;
}

void settle_mode(int fd, const char *path, char *const *sources)
{
    (void)fd, (void)path, (void)sources;
}
