/* In C++ the switch changes the bodies of inline functions and the types of locks, and a linker would pick one version
 * of each in silence. So files that disagree about it are made to fail to link. ZONETICK_ALLOW_MIXED lets a file be. */
#ifndef ZTK_DETAIL_ONE_SWITCH_H
#define ZTK_DETAIL_ONE_SWITCH_H

/* NOLINTBEGIN */

#if ZTK_ENABLED
#define ZTK_I_SWITCH "2"
#else
#define ZTK_I_SWITCH "1"
#endif

#if defined(_MSC_VER)
#pragma detect_mismatch("ZONETICK_ENABLE", ZTK_I_SWITCH)
#elif defined(__ELF__) && defined(__GNUC__)
/* Linkers let an absolute symbol be defined many times, but only with one value, which for lld must not be 0. It takes
 * no room in the program. The guard is for link-time optimisation, which assembles many files as one. */
/* clang-format off */
#if defined(__clang__)
/* For link-time optimisation clang lists the symbols of assembly at file scope without their values, and agreeing files
 * would clash. It does not look inside a function, and a naked one has no code of its own. */
__attribute__((naked, used)) static void zonetick_check_switch()
{
#endif
__asm__(".ifndef .Lzonetick_switch_" ZTK_I_SWITCH "\n"
        ".set .Lzonetick_switch_" ZTK_I_SWITCH ", 1\n"
        ".globl some_cpp_files_have_ZONETICK_ENABLE_and_some_do_not\n"
        ".hidden some_cpp_files_have_ZONETICK_ENABLE_and_some_do_not\n"
        ".equiv some_cpp_files_have_ZONETICK_ENABLE_and_some_do_not, " ZTK_I_SWITCH "\n"
        ".endif\n");
#if defined(__clang__)
}
#endif
/* clang-format on */
#endif

/* NOLINTEND */

#endif
