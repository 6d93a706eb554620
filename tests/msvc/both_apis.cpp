/* The headers for C++, which need a C++ library. */
#include <mutex>
#include <tracy/Tracy.hpp>
#include <zonetick.hpp>

int main()
{
    ZoneScopedN("theirs");
    ZTK_ZONE("ours");
    TracyLockable(std::mutex, their_mutex);
    ZTK_LOCKABLE(std::mutex, our_mutex);
    const std::lock_guard<LockableBase(std::mutex)> theirs(their_mutex);
    const std::lock_guard<decltype(our_mutex)> ours(our_mutex);
    return 0;
}
