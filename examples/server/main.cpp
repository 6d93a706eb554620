// server [REQUESTS]: a request pipeline. One thread takes requests in, and a pool answers them from a cache whose lock
// is held for too long. See who pays for that:
//
//   zonetick record -o t.ztk -- server && zonetick stats t.ztk --of requests && zonetick stats t.ztk --of locks
#include <zonetick.hpp>

#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

namespace
{

using namespace std::chrono_literals;

struct request {
    request(uint64_t number, std::string wanted) : id(number), path(std::move(wanted))
    {
        ZTK_ALLOC_NAMED(this, sizeof *this, "requests");
    }
    request(const request &) = delete;
    request &operator=(const request &) = delete;
    ~request() { ZTK_FREE_NAMED(this, "requests"); }

    uint64_t id;
    std::string path;
};

class request_queue
{
public:
    // A null request tells one worker to stop.
    void put(std::unique_ptr<request> next)
    {
        const std::lock_guard guard(queue_lock);
        waiting.push_back(std::move(next));
        ZTK_PLOT_AS("queue length", waiting.size(), ZTK_UNIT_NUMBER | ZTK_PLOT_STEPS, ZTK_NO_COLOR);
        changed.notify_one();
    }

    std::unique_ptr<request> take()
    {
        std::unique_lock guard(queue_lock);
        changed.wait(guard, [this] { return !waiting.empty(); });
        std::unique_ptr<request> next = std::move(waiting.front());
        waiting.pop_front();
        return next;
    }

private:
    ZTK_LOCKABLE(std::mutex, queue_lock);
    std::condition_variable_any changed;
    std::deque<std::unique_ptr<request>> waiting;
};

class cache
{
public:
    size_t page_size(const std::string &path)
    {
        {
            ZTK_ZONE("look up");
            const std::shared_lock reading(cache_lock);
            if (const auto found = pages.find(path); found != pages.end())
                return found->second.size();
        }
        ZTK_ZONE_COLOR("fill", ZTK_COLOR_TOMATO);
        ZTK_TEXT(path);
        const std::unique_lock writing(cache_lock);
        ZTK_LOCK_MARK(cache_lock);
        // The mistake that the profile shows: the slow read is done while everyone else is kept out.
        std::this_thread::sleep_for(2ms);
        if (pages.size() == 32) {
            ZTK_MESSAGE_AS(ZTK_SEVERITY_WARNING, ZTK_COLOR_ORANGE,
                           std::string_view("the cache is full, and is emptied"));
            ZTK_DISCARD("cache");
            pages.clear();
        }
        const auto [page, added] = pages.try_emplace(path, 500 * path.size(), 'x');
        if (added)
            ZTK_ALLOC_NAMED(page->second.data(), page->second.size(), "cache");
        return page->second.size();
    }

private:
    ZTK_SHARED_LOCKABLE(std::shared_mutex, cache_lock);
    std::unordered_map<std::string, std::string> pages;
};

void answer_requests(request_queue &queue, cache &pages, int number)
{
    ZTK_THREAD_NAME("worker " + std::to_string(number));
    while (const std::unique_ptr<request> next = queue.take()) {
        ZTK_SPAN_END("in the queue", next->id);
        ZTK_ZONE("answer");
        ZTK_LINK(next->id);
        // Not inside the macro, whose arguments are evaluated only while a recording runs.
        const size_t size = pages.page_size(next->path);
        ZTK_VALUE("bytes", size);
    }
}

void take_requests_in(request_queue &queue, uint64_t count)
{
    ZTK_THREAD_NAME("io");
    for (uint64_t id = 1; id <= count; id++) {
        std::this_thread::sleep_for(300us);
        ZTK_ZONE("accept");
        ZTK_LINK(id);
        // Most ask for one of a few pages.
        auto next = std::make_unique<request>(id, "/page/" + std::to_string(id % 16 ? id % 5 : id));
        ZTK_SPAN_BEGIN("in the queue", id);
        queue.put(std::move(next));
    }
}

} // namespace

int main(int argc, char **argv)
{
    const uint64_t count = argc > 1 ? std::strtoull(argv[1], nullptr, 10) : 3000;
    ZTK_APP_INFO("server example, " + std::to_string(count) + " requests");
    request_queue queue;
    cache pages;
    std::vector<std::thread> pool;
    for (int i = 1; i <= 4; i++)
        pool.emplace_back(answer_requests, std::ref(queue), std::ref(pages), i);
    std::thread(take_requests_in, std::ref(queue), count).join();
    for (size_t i = 0; i < pool.size(); i++)
        queue.put(nullptr);
    for (std::thread &worker : pool)
        worker.join();
    std::printf("answered %llu requests\n", static_cast<unsigned long long>(count));
}
