#ifndef ZTK_PLATFORM_LINUX_RETURN_ADDRESS_H
#define ZTK_PLATFORM_LINUX_RETURN_ADDRESS_H

#include <stdint.h>

/* Takes off what the processor's pointer authentication has added. */
static inline uintptr_t plain_return_address(uintptr_t address)
{
#if defined(__aarch64__)
    /* xpaclri, which does nothing where pointers are not signed. */
    __extension__ register uintptr_t link __asm__("x30") = address;
    __asm__("hint #7" : "+r"(link));
    return link;
#else
    return address;
#endif
}

#endif
