// Every form of new and delete. It is a program, and a plug-in too.
#include <cstdint>
#include <new>

// NOLINTBEGIN(clang-analyzer-cplusplus.NewDeleteLeaks): on purpose

namespace
{

void *volatile kept;
void *reserve;

__attribute__((noinline)) void use_every_form()
{
    const std::align_val_t wide{128};
    operator delete(operator new(1 << 7));
    operator delete[](operator new[](1 << 8));
    operator delete(operator new(1 << 9, std::nothrow), std::nothrow);
    operator delete[](operator new[](1 << 10, std::nothrow), std::nothrow);
    operator delete(operator new(1 << 11, wide), wide);
    operator delete[](operator new[](1 << 12, wide), wide);
    operator delete(operator new(1 << 13, wide, std::nothrow), wide, std::nothrow);
    operator delete[](operator new[](1 << 14, wide, std::nothrow), wide, std::nothrow);
#ifdef __cpp_sized_deallocation
    operator delete(operator new(1 << 15), 1 << 15);
    operator delete[](operator new[](1 << 16), 1 << 16);
    operator delete(operator new(1 << 17, wide), 1 << 17, wide);
    operator delete[](operator new[](1 << 18, wide), 1 << 18, wide);
#else
    for (std::size_t size = 1 << 15; size <= 1 << 18; size *= 2)
        operator delete(operator new(size));
#endif
}

void give_reserve_back()
{
    operator delete(reserve);
    std::set_new_handler(nullptr);
}

__attribute__((noinline)) void make_reserve()
{
    reserve = operator new(555);
}

__attribute__((noinline)) bool runs_out()
{
    const volatile std::size_t too_much = SIZE_MAX / 4;
    std::set_new_handler(give_reserve_back);
    try {
        kept = operator new(too_much);
    } catch (const std::bad_alloc &) {
        return operator new(too_much, std::nothrow) == nullptr;
    }
    return false;
}

__attribute__((noinline)) void leak_afterwards()
{
    kept = new char[4321];
}

} // namespace

extern "C" int plug();

int plug()
{
    use_every_form();
    make_reserve();
    const bool threw = runs_out();
    leak_afterwards();
    return threw ? 0 : 1;
}

int main()
{
    return plug();
}

// NOLINTEND(clang-analyzer-cplusplus.NewDeleteLeaks)
