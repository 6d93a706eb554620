/* What the manual's fragments of code take for granted. */
#include <stdio.h>
#include <stdlib.h>
#include <zonetick.h>
#include <zonetick/serve.h>

extern size_t size, more;
extern uint64_t id;
void play_level(void);

#ifdef __cplusplus
#include <coroutine>
#include <mutex>
#include <shared_mutex>
#include <zonetick.hpp>

struct task {
    struct promise_type {
        task get_return_object();
        std::suspend_never initial_suspend();
        std::suspend_never final_suspend() noexcept;
        void return_void();
        void unhandled_exception();
    };
};
extern int socket;
std::suspend_always readable(int descriptor);
#else
typedef void task;
#endif
