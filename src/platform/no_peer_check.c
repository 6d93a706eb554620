/* For the systems where we do not learn who has connected. There only a token keeps other users out. */
#include "platform/socket.h"

bool ztk_os_peer_is_owner(const os_handle *peer)
{
    (void)peer;
    return true;
}
