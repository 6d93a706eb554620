// together locks | coroutines COUNT: C++ locks under every guard, and coroutines that move between threads.
#include <zonetick.hpp>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <coroutine>
#include <deque>
#include <mutex>
#include <shared_mutex>
#include <string>
#include <thread>
#include <vector>

namespace
{

using namespace std::chrono_literals;

struct bare_mutex {
    void lock() { inner.lock(); }
    void unlock() { inner.unlock(); }
    std::mutex inner;
};

struct account {
    mutable ZTK_LOCKABLE(std::mutex, balance);
};

constinit ZTK_LOCKABLE_NAMED(std::mutex, global, "the global one");

void use_guards()
{
    const account a;
    const account b;
    {
        const std::scoped_lock both(a.balance, b.balance);
    }
    ZTK_LOCKABLE(std::recursive_mutex, recursive);
    const std::lock_guard<ZTK_LOCKABLE_TYPE(std::recursive_mutex)> outer(recursive);
    const std::lock_guard inner(recursive);
    ZTK_LOCKABLE(bare_mutex, bare);
    const std::lock_guard only_lock(bare);

    ZTK_LOCKABLE(std::timed_mutex, timed);
    const std::unique_lock held(timed, 1s);
    std::thread([&] { return !timed.try_lock_until(std::chrono::system_clock::now() + 20ms); }).join();

    std::condition_variable_any never;
    std::unique_lock waiting(global);
    never.wait_for(waiting, 300ms, [] { return false; });
}

void share()
{
    ZTK_SHARED_LOCKABLE(std::shared_mutex, table);
    std::atomic<bool> writing{false};
    std::shared_lock reading(table);
    ZTK_LOCK_MARK(table);
    std::thread([&] { const std::shared_lock also(table); }).join();
    std::thread writer([&] {
        ZTK_THREAD_NAME(std::string_view("writer!").substr(0, 6));
        writing = true;
        const std::unique_lock alone(table);
    });
    while (!writing)
        std::this_thread::yield();
    std::this_thread::sleep_for(500ms);
    reading.unlock();
    writer.join();
}

std::mutex queue_mutex;
// NOLINTNEXTLINE(cert-err58-cpp): a test may end there
std::deque<std::coroutine_handle<>> queue;
std::atomic<long> alive;

struct requeue {
    static bool await_ready() { return false; }
    static void await_suspend(std::coroutine_handle<> handle)
    {
        const std::lock_guard guard(queue_mutex);
        queue.push_back(handle);
    }
    static void await_resume() {}
};

struct task {
    struct promise_type {
        static task get_return_object() { return {}; }
        static std::suspend_never initial_suspend() { return {}; }
        static std::suspend_never final_suspend() noexcept { return {}; }
        static void return_void() {}
        static void unhandled_exception() { std::terminate(); }
    };
};

task wander(uint64_t id)
{
    ZTK_FIBER_ENTER(id, "wanderer");
    {
        ZTK_ZONE("life");
        for (int i = 0; i < 5; i++) {
            ZTK_ZONE("stage");
            ZTK_FIBER_LEAVE();
            co_await requeue{};
            ZTK_FIBER_ENTER(id, "wanderer");
            ZTK_ZONE("awake");
        }
    }
    ZTK_FIBER_LEAVE();
    alive--;
}

void run_queue()
{
    ZTK_ZONE("worker");
    while (alive > 0) {
        std::unique_lock guard(queue_mutex);
        if (queue.empty())
            continue;
        const std::coroutine_handle<> next = queue.front();
        queue.pop_front();
        guard.unlock();
        next.resume();
    }
}

} // namespace

int main(int argc, char **argv)
{
    if (argc == 2) {
        const std::string name = "from a string";
        ZTK_ZONE_DYNAMIC(name);
        ZTK_TEXT(name);
        ZTK_MESSAGE(std::string_view(name).substr(5));
        ZTK_LINK_TEXT(name);
        ZTK_APP_INFO(name);
        use_guards();
        share();
        return 0;
    }
    const long count = alive = argc == 3 ? std::strtol(argv[2], nullptr, 10) : 0;
    std::vector<std::jthread> workers(3);
    for (std::jthread &worker : workers)
        worker = std::jthread(run_queue);
    for (long id = 0; id < count; id++)
        wander(static_cast<uint64_t>(id));
}
