/* The wrapper behind ZTK_LOCKABLE. Each member is instantiated only if it is used, so one template serves every mutex.
 */
#ifndef ZTK_DETAIL_LOCKABLE_HPP
#define ZTK_DETAIL_LOCKABLE_HPP

/* NOLINTBEGIN */

namespace ztk
{

class condition_variable;

template <class Mutex>
class lockable
{
public:
    /* Constant, as std::mutex's is, so that a global one is ready before any constructor runs. */
    constexpr lockable(const char *name, const char *file, uint32_t line)
        : mutex_(), site_{0, line, ZTK_I_LOCK_DECLARED, name, "", file, nullptr}, renamed_(nullptr)
    {
    }
    lockable(const lockable &) = delete;
    lockable &operator=(const lockable &) = delete;

    /* Trying first tells contention for certain, and spares the uncontended case a read of the clock. */
    void lock()
    {
        if (!ZTK_I_ACTIVE() || !try_or_announce(mutex_, 0))
            finish_wait(ZTK_I_LOCK_OBTAIN, [this] { return mutex_.lock(), true; });
    }

    bool try_lock() { return obtained(mutex_.try_lock(), ZTK_I_LOCK_OBTAIN); }

    template <class Duration>
    bool try_lock_for(const Duration &duration)
    {
        return try_or_announce(mutex_, 0) ||
               finish_wait(ZTK_I_LOCK_OBTAIN, [&] { return mutex_.try_lock_for(duration); });
    }

    template <class Time>
    bool try_lock_until(const Time &time)
    {
        return try_or_announce(mutex_, 0) ||
               finish_wait(ZTK_I_LOCK_OBTAIN, [&] { return mutex_.try_lock_until(time); });
    }

    void unlock()
    {
        step(ZTK_I_LOCK_RELEASE);
        mutex_.unlock();
    }

    void lock_shared()
    {
        if (!ZTK_I_ACTIVE() || !try_shared_or_announce())
            finish_wait(ZTK_I_LOCK_OBTAIN_SHARED, [this] { return mutex_.lock_shared(), true; });
    }

    bool try_lock_shared() { return obtained(mutex_.try_lock_shared(), ZTK_I_LOCK_OBTAIN_SHARED); }

    template <class Duration>
    bool try_lock_shared_for(const Duration &duration)
    {
        return try_shared_or_announce() ||
               finish_wait(ZTK_I_LOCK_OBTAIN_SHARED, [&] { return mutex_.try_lock_shared_for(duration); });
    }

    template <class Time>
    bool try_lock_shared_until(const Time &time)
    {
        return try_shared_or_announce() ||
               finish_wait(ZTK_I_LOCK_OBTAIN_SHARED, [&] { return mutex_.try_lock_shared_until(time); });
    }

    void unlock_shared()
    {
        step(ZTK_I_LOCK_RELEASE);
        mutex_.unlock_shared();
    }

    void rename(const char *text, size_t size) noexcept { renamed_ = ztk_site_named(&site_, text, size); }

    template <class Text>
    void rename(const Text &text) noexcept
    {
        rename(text.data(), text.size());
    }

private:
    friend class condition_variable;

    void step(int which) noexcept
    {
        ZTK_I_IF_ACTIVE(ztk_lock_step(renamed_ ? renamed_ : &site_, ZTK_I_ADDRESS(this), which));
    }

    bool obtained(bool held, int how) noexcept
    {
        if (held)
            step(how);
        return held;
    }

    /* Either takes the lock, or says that a wait begins. The second overload is for a mutex that cannot be tried. */
    template <class Tried>
    auto try_or_announce(Tried &mutex, int) -> decltype(static_cast<bool>(mutex.try_lock()))
    {
        return obtained(mutex.try_lock(), ZTK_I_LOCK_OBTAIN) || (step(ZTK_I_LOCK_WAIT), false);
    }

    template <class Tried>
    bool try_or_announce(Tried &, long)
    {
        return step(ZTK_I_LOCK_ASK), false;
    }

    bool try_shared_or_announce() { return try_lock_shared() || (step(ZTK_I_LOCK_WAIT), false); }

    /* The wait ends one way or the other, also if the mutex throws. */
    template <class Wait>
    bool finish_wait(int how, Wait wait)
    {
        struct ending {
            lockable *lock;
            int how;
            ~ending() { lock->step(how); }
        } end = {this, ZTK_I_LOCK_GIVE_UP};
        const bool held = wait();
        end.how = held ? how : end.how;
        return held;
    }

    Mutex mutex_;
    ztk_site site_;
    ztk_site *renamed_;
};

} // namespace ztk

/* NOLINTEND */

#endif
