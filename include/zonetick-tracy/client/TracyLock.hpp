/* Locks that record, in Tracy's API. A member of a template is instantiated only if it is used, so each shared kind is
 * the plain one under another name. */
#ifndef ZTK_TRACY_LOCK_HPP
#define ZTK_TRACY_LOCK_HPP

#include "TracyProfiler.hpp"

/* NOLINTBEGIN */
namespace tracy
{

/* Hooks for a lock of the program's own. */
class LockableCtx
{
public:
    LockableCtx(const SourceLocationData *location) : lock_{detail::place(location), nullptr} {}
    LockableCtx(const LockableCtx &) = delete;
    LockableCtx &operator=(const LockableCtx &) = delete;

    bool BeforeLock() { return step(ZTK_I_LOCK_ASK), true; }
    void AfterLock() { step(ZTK_I_LOCK_OBTAIN); }
    void AfterUnlock() { step(ZTK_I_LOCK_RELEASE); }
    void AfterTryLock(bool obtained) { tried(obtained, ZTK_I_LOCK_OBTAIN); }
    bool BeforeLockShared() { return BeforeLock(); }
    void AfterLockShared() { step(ZTK_I_LOCK_OBTAIN_SHARED); }
    void AfterUnlockShared() { AfterUnlock(); }
    void AfterTryLockShared(bool obtained) { tried(obtained, ZTK_I_LOCK_OBTAIN_SHARED); }
    void Mark(const SourceLocationData *location) { ztk_tracy_lock_mark(&lock_, detail::place(location)); }
    void CustomName(const char *name, size_t size) { ztk_tracy_lock_name(&lock_, name, size); }

private:
    template <class Mutex>
    friend class Lockable;

    void step(int which)
    {
        if (ztk_i_tracy_on())
            ztk_tracy_lock_step(&lock_, which);
    }

    bool tried(bool obtained, int how)
    {
        if (obtained)
            step(how);
        return obtained;
    }

    ztk_tracy_lock lock_;
};

class SharedLockableCtx : public LockableCtx
{
public:
    using LockableCtx::LockableCtx;
};

template <class Mutex>
class Lockable
{
public:
    Lockable(const SourceLocationData *location) : hooks_(location) {}

    void lock()
    {
        if (ztk_i_tracy_on() && try_or_announce(m_lockable, 0))
            return;
        m_lockable.lock();
        hooks_.AfterLock();
    }

    void lock_shared()
    {
        if (ztk_i_tracy_on() && try_shared_or_announce(m_lockable, 0))
            return;
        m_lockable.lock_shared();
        hooks_.AfterLockShared();
    }

    /* The release is recorded first, so that it comes before the next holder's events. */
    void unlock()
    {
        hooks_.AfterUnlock();
        m_lockable.unlock();
    }

    void unlock_shared()
    {
        hooks_.AfterUnlock();
        m_lockable.unlock_shared();
    }

    bool try_lock() { return hooks_.tried(m_lockable.try_lock(), ZTK_I_LOCK_OBTAIN); }
    bool try_lock_shared() { return hooks_.tried(m_lockable.try_lock_shared(), ZTK_I_LOCK_OBTAIN_SHARED); }
    void Mark(const SourceLocationData *location) { hooks_.Mark(location); }
    void CustomName(const char *name, size_t size) { hooks_.CustomName(name, size); }

    Mutex m_lockable;

private:
    /* Trying first tells contention for certain. The overloads that take a long are for a mutex that cannot be tried.
     */
    template <class Tried>
    auto try_or_announce(Tried &mutex, int) -> decltype(static_cast<bool>(mutex.try_lock()))
    {
        return try_lock() || (hooks_.step(ZTK_I_LOCK_WAIT), false);
    }

    template <class Tried>
    auto try_shared_or_announce(Tried &mutex, int) -> decltype(static_cast<bool>(mutex.try_lock_shared()))
    {
        return try_lock_shared() || (hooks_.step(ZTK_I_LOCK_WAIT), false);
    }

    bool try_or_announce(Mutex &, long) { return !hooks_.BeforeLock(); }
    bool try_shared_or_announce(Mutex &, long) { return !hooks_.BeforeLock(); }

    LockableCtx hooks_;
};

template <class Mutex>
class SharedLockable : public Lockable<Mutex>
{
public:
    using Lockable<Mutex>::Lockable;
};

} // namespace tracy
/* NOLINTEND */

#endif
