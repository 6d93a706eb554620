// C++ for `record --functions`: names, exceptions, and functions that the linker drops. It is compiled twice, the
// second time with SECOND, so that what is inline comes twice.
#include <zonetick.h>

#include <unistd.h>

#define APART __attribute__((noinline))

extern volatile int sink;

namespace game
{
struct Named {
    virtual ~Named() = default;
    virtual void rename() = 0;
};

struct Updated {
    virtual ~Updated() = default;
    virtual void update() = 0;
};

template <class Sample>
struct Audio : Named, Updated {
    APART void rename() override { sink = 1; }
    APART void update() override { sink = sizeof(Sample); }
    APART bool operator<(const Audio &other) const { return this != &other && sink > 0; }
    APART explicit operator int() const { return sink; }
};
} // namespace game

void play_elsewhere();

#ifdef SECOND

void play_elsewhere()
{
    game::Audio<float> audio;
    game::Updated *volatile through_a_thunk = &audio;
    through_a_thunk->update();
}

#else

volatile int sink;

namespace
{
struct Guard {
    APART ~Guard() { sink = 2; }
};

APART void throws()
{
    if (sink >= 0)
        throw 1;
}

APART void passes_on()
{
    ZTK_ZONE("marked");
    throws();
    sink = 3;
}

APART void guards()
{
    const Guard guard;
    passes_on();
}

APART void catches()
{
    try {
        guards();
    } catch (int) {
        usleep(30000);
    }
}
} // namespace

int main()
{
    game::Audio<float> floats;
    game::Audio<char> chars;
    floats.update();
    chars.update();
    play_elsewhere();
    const game::Audio<float> more;
    sink = floats < more;
    sink = static_cast<int>(chars);
    [](auto value) APART { sink = value; }(sink + 0);
    catches();
    catches();
}

#endif
