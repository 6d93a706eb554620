// methods MICROSECONDS: functions that share their names. The first takes that long, by a clock that only they move.
#include <zonetick.h>

extern "C" {
#include "../programs/virtual_clock.h"
}

#include <cstdlib>

#define SPEND(us) \
    ZTK_FUNCTION(); \
    virtual_ns += 1000 * static_cast<uint64_t>(us)

namespace game
{
struct Sound {
    static void step(long us) { SPEND(us); }
};

struct World {
    World() { SPEND(1); }
    static void step() { SPEND(60000); }
    static void step(long us) { SPEND(us / 10); }
    bool operator<(const World &) const
    {
        SPEND(2);
        return true;
    }
};

template <class Item>
struct Pool {
    static int (*step(Item))(int)
    {
        SPEND(3);
        return nullptr;
    }
};
} // namespace game

int main(int, char **words)
{
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC, &now);
    virtual_ns = static_cast<uint64_t>(now.tv_sec + 100) * 1000000000;
    const game::World world;
    game::Sound::step(std::strtol(words[1], nullptr, 10));
    game::World::step();
    game::World::step(std::strtol(words[1], nullptr, 10));
    return world < game::World() && !game::Pool<int>::step(0) ? 0 : 1;
}
