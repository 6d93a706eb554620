/* A std::condition_variable for a ZTK_LOCKABLE(std::mutex, ...). */
#ifndef ZTK_CONDITION_VARIABLE_HPP
#define ZTK_CONDITION_VARIABLE_HPP

#include "../zonetick.hpp" /* IWYU pragma: export */

/* NOLINTBEGIN */

#include <chrono>
#include <condition_variable>
#include <mutex>

/* Declares a variable or a member. With the switch off it is a plain std::condition_variable. The mutex is not held
 * during a wait. Taking it back is part of the wait, and does not count as contention. */
#define ZTK_CONDITION_VARIABLE(variable) ::ztk::detail::condition_or_plain<ZTK_I_AGREED_AT(#variable)> variable

namespace ztk
{

#if ZTK_ENABLED

class condition_variable
{
    using held_lock = std::unique_lock<lockable<std::mutex>>;

public:
    void notify_one() noexcept { condition_.notify_one(); }
    void notify_all() noexcept { condition_.notify_all(); }
    std::condition_variable::native_handle_type native_handle() { return condition_.native_handle(); }

    void wait(held_lock &lock) { condition_.wait(lent_lock(lock).plain); }

    template <class Time>
    std::cv_status wait_until(held_lock &lock, const Time &time)
    {
        return condition_.wait_until(lent_lock(lock).plain, time);
    }

    template <class Duration>
    std::cv_status wait_for(held_lock &lock, const Duration &duration)
    {
        return condition_.wait_for(lent_lock(lock).plain, duration);
    }

    /* The predicate runs while the mutex is recorded as held. */
    template <class Predicate>
    void wait(held_lock &lock, Predicate is_ready)
    {
        while (!is_ready())
            wait(lock);
    }

    template <class Time, class Predicate>
    bool wait_until(held_lock &lock, const Time &time, Predicate is_ready)
    {
        while (!is_ready()) {
            if (wait_until(lock, time) == std::cv_status::timeout)
                return is_ready();
        }
        return true;
    }

    template <class Duration, class Predicate>
    bool wait_for(held_lock &lock, const Duration &duration, Predicate is_ready)
    {
        return wait_until(lock, std::chrono::steady_clock::now() + duration, is_ready);
    }

private:
    /* The plain mutex, for the length of one wait. */
    struct lent_lock {
        explicit lent_lock(held_lock &lock) : wrapper(*lock.mutex()), own(wrapper.mutex_, std::adopt_lock), plain(own)
        {
            wrapper.step(ZTK_I_LOCK_RELEASE);
        }
        lent_lock(const lent_lock &) = delete;
        lent_lock &operator=(const lent_lock &) = delete;
        ~lent_lock()
        {
            own.release();
            wrapper.step(ZTK_I_LOCK_OBTAIN);
        }
        lockable<std::mutex> &wrapper;
        std::unique_lock<std::mutex> own;
        std::unique_lock<std::mutex> &plain; /* a reference, since a member of a temporary cannot be passed as one */
    };

    std::condition_variable condition_;
};

#endif

namespace detail
{
#if ZTK_ENABLED
template <size_t Agreed>
using condition_or_plain = condition_variable;
#else
template <size_t Agreed>
using condition_or_plain = std::condition_variable;
#endif
} // namespace detail
} // namespace ztk

/* NOLINTEND */

#endif
