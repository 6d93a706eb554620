/* A program as one is written for Tracy's C++ API. Its argument picks a scene. */
#include <atomic>
#include <chrono>
#include <common/TracySystem.hpp>
#include <cstdio>
#include <mutex>
#include <shared_mutex>
#include <string>
#include <thread>
#include <tracy/Tracy.hpp>
#include <unistd.h>

namespace
{

void await(const char *path)
{
    while (access(path, F_OK) != 0)
        std::this_thread::sleep_for(std::chrono::milliseconds(2));
}

void plain_function()
{
    ZoneScoped;
    {
        ZoneScopedNC("red", tracy::Color::Red);
        ZoneText("words", 5);
        ZoneTextF("%d more", 2);
        ZoneValue(UINT64_MAX);
    }
}

void zones()
{
    tracy::SetThreadName("a thread with a long name");
    TracyAppInfo("build 7", 7);
    TracySetProgramName("Marks");
    ZoneScopedN("outer");
    for (int i = 0; i < 3; i++)
        plain_function();
    {
        ZoneNamedN(inactive, "inactive", false);
        ZoneTextV(inactive, "never", 5);
        ZoneNameV(inactive, "never", 5);
        printf("%d %d\n", ZoneIsActiveV(inactive), ZoneIsActive);
    }
    for (int i = 0; i < 4; i++) {
        std::string name = "job " + std::to_string(i % 2);
        ZoneTransientN(transient, name.c_str(), true);
    }
#ifdef TRACY_ENABLE
    static constexpr tracy::SourceLocationData by_hand = {"by hand", "f()", "made.cpp", 12, 0x123456};
    tracy::ScopedZone zone(&by_hand);
#endif
}

void restyled()
{
    for (uint32_t i = 0; i < 6; i++) {
        ZoneScopedN("renamed");
        ZoneColor(0x00FF00);
        ZoneNameF("file %u", i % 2);
        ZoneNamedN(inner, "recoloured", true);
        ZoneColorV(inner, 0x10 + i);
    }
    {
        ZoneNamedN(first, "name first", true);
        ZoneNamedN(child, "child", true);
        ZoneNameV(first, "then colour", 11);
        ZoneColorV(first, 0x0000FF);
    }
}

void renamed_late()
{
    ZoneScopedN("early");
    await("go");
    ZoneName("late", 4);
    ZoneColor(0xABCDEF);
}

void events()
{
    TracyPlotConfig("heap", tracy::PlotFormatType::Memory, true, false, 0x112233);
    for (int64_t i = 1; i <= 3; i++) {
        std::string same_name_elsewhere = "heap";
        TracyPlot(same_name_elsewhere.c_str(), i * 1024);
        TracyPlot("load", 0.5F);
        FrameMarkStart("audio");
        FrameMarkEnd("audio");
        FrameMarkNamed("physics");
        FrameMark;
        FrameImage(&i, 4, 4, 0, false);
    }
    TracyMessage("sized, not this", 5);
    TracyMessageLC("coloured", tracy::Color::Blue);
    TracyLogString(tracy::MessageSeverity::Warning, 0, 0, "careful");

    static char blocks[3];
    TracyAlloc(&blocks[0], 100);
    TracySecureAlloc(&blocks[1], 20);
    TracyFree(&blocks[0]);
    TracyAllocN(&blocks[2], 7, "arena");
    TracyMemoryDiscard("arena");

    auto first = TracySectionEnter("level %d", 1);
    auto second = TracySectionEnterCategory(2, "music");
    TracySectionLeave(first);
    TracySectionLeave(second);
    static_cast<void>(first + second);
}

__attribute__((noinline)) void stacks()
{
    static char block;
    ZoneScopedNS("with a stack", 8);
    ZoneName("renamed", 7);
    ZoneColor(0x123456);
    TracyMessageLS("with a stack", 8);
    TracyAllocNS(&block, 1, 8, "pool");
    static_cast<void>(block);
}

struct cannot_be_tried {
    void lock() {}
    void unlock() {}
};

struct guarded {
    TracyLockable(std::mutex, plain);
    TracySharedLockableN(std::shared_mutex, table, "table");
    TracyLockableN(cannot_be_tried, untried, "untried");
    TracyLockable(std::mutex, renamed);
};

void locks()
{
    guarded g;
    {
        std::lock_guard<LockableBase(std::mutex)> guard(g.plain);
        LockMark(g.plain);
        std::thread([&] { printf("%d\n", g.plain.try_lock()); }).join();
    }
    for (int i = 0; i < 2; i++)
        std::shared_lock<SharedLockableBase(std::shared_mutex)> reading(g.table);
    std::unique_lock<SharedLockableBase(std::shared_mutex)> writing(g.table);
    std::lock_guard<LockableBase(cannot_be_tried)> untried(g.untried);
    LockableName(g.renamed, "queue 7", 7);
    std::lock_guard<LockableBase(std::mutex)> renamed(g.renamed);
}

/* The lock is held until the test has seen in the trace that the other thread waits for it. */
void contended()
{
    static TracyLockableN(std::mutex, mutex, "wanted");
    mutex.lock();
    std::thread waiter([] { std::lock_guard<LockableBase(std::mutex)> guard(mutex); });
    await("go");
    mutex.unlock();
    waiter.join();
}

} // namespace

int main(int argc, char **argv)
{
    const struct {
        const char *name;
        void (*play)();
    } scenes[] = {{"zones", zones},   {"stacks", stacks}, {"restyled", restyled},  {"renamed_late", renamed_late},
                  {"events", events}, {"locks", locks},   {"contended", contended}};
    for (const auto &scene : scenes) {
        if (argc == 2 && std::string(argv[1]) == scene.name) {
            scene.play();
            return 0;
        }
    }
    return 2;
}
