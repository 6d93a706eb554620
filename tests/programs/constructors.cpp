// Zones from static constructors and destructors, through exceptions, and in all the places that C++ has.
#include <zonetick.h>

#include <cstdint>
#include <stdexcept>
#include <thread>

namespace
{

struct global {
    global() noexcept { ZTK_ZONE("constructor"); }
    ~global() { ZTK_ZONE("destructor"); }
};

const global instance;

void fail()
{
    ZTK_ZONE("thrown through");
    throw std::runtime_error("expected");
}

} // namespace

int main()
{
    ZTK_FUNCTION();
    ZTK_VALUE("big", std::uint64_t{1} << 63 | 1);
    try {
        fail();
    } catch (const std::runtime_error &) {
        ZTK_ZONE("caught");
    }
    std::thread([] {
        thread_local global for_this_thread;
        ZTK_ZONE("lambda");
    }).join();
}
