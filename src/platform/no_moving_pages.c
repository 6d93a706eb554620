/* Only Linux can move pages, and only there does a recorder attach to a running process. */
#include "platform/os.h"

bool ztk_os_move_pages(void *pages, size_t size, void *place)
{
    (void)pages, (void)size, (void)place;
    return false;
}
