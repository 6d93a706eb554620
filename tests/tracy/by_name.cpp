/* A program that uses Tracy's types and functions by name, and not only its macros. It prints threads' names. */
#include <common/TracyAlloc.hpp>
#include <common/TracyForceInline.hpp>
#include <common/TracyMutex.hpp>
#include <cstdio>
#include <thread>
#include <tracy/Tracy.hpp>

#define COMMA ,

template <class, class>
struct pair_lock : tracy::TracyMutex {
};

int main()
{
    TracyLockable(pair_lock<int COMMA int>, with_comma);
    const std::lock_guard<LockableBase(pair_lock<int COMMA int>)> guard(with_comma);
    tracy::tracy_free(tracy::tracy_realloc(tracy::tracy_malloc(1), 2));

    uint32_t worker = 0;
    std::thread([&] {
        tracy::SetThreadName("first");
        worker = tracy::GetThreadHandle();
        std::puts(tracy::GetThreadName(worker));
        tracy::SetThreadName("second");
    }).join();
    std::printf("%s\n%s\n", tracy::GetThreadName(worker), tracy::GetThreadName(99));

#ifdef TRACY_ENABLE
    TracyLockable(std::mutex, unmarked);
    const std::lock_guard<std::mutex> bare(unmarked.m_lockable);
    tracy::Profiler::SendCallstack(8);
    tracy::Profiler::SendFrameMark("audio", tracy::QueueType::FrameMarkMsgStart);
    tracy::Profiler::SectionLeave(tracy::Profiler::SectionEnter(0, "level %d", 1));
    tracy::Profiler::SendFrameMark("audio", tracy::QueueType::FrameMarkMsgEnd);
    TRACY_ASSERT(tracy::ProfilerAllocatorAvailable() && !tracy::Profiler::ShouldExit());
#endif
}
