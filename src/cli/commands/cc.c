#include "base/paths.h"
#include "cli/command.h"
#include "format/functions.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_NO_COMPILER = 127, FIRST_GCC_WITH_EXITS = 9 };

typedef VEC(const char *) word_list;

/* gcc can only put real calls at a function's entry and exits, in code that may be loaded anywhere. So its assembler
 * reads this first, which makes each of them a no-op, and lists it in a section that is kept or dropped with its
 * function. Its first byte is written as an instruction, which is what gives it its source line. Every other call goes
 * through as it is. preload/functions/patching.c has the other half. */
static const char assembler_macros[] = ".macro zonetick_hook is_exit, bytes:vararg\n"
                                       ".Lzonetick_hook\\@: cs\n"
                                       ".byte \\bytes\n"
                                       ".pushsection " HOOKS_SECTION ", \"ao?\", @progbits, .Lzonetick_hook\\@\n"
                                       ".balign 4\n"
                                       ".long .Lzonetick_hook\\@ - ., \\is_exit\n"
                                       ".popsection\n"
                                       ".set .Lzonetick_is_hook, 1\n"
                                       ".endm\n"
                                       ".macro zonetick_entry_if wanted, target:vararg\n"
                                       ".ifc \\wanted,\\target\n"
                                       "zonetick_hook 0, 0x66, 0x66, 0x0F, 0x1F, 0x84, 0, 0, 0, 0, 0\n"
                                       ".endif\n"
                                       ".endm\n"
                                       ".macro zonetick_watch_calls\n"
                                       ".macro call target:vararg\n"
                                       ".set .Lzonetick_is_hook, 0\n"
                                       ".ifc __return__,\\target\n"
                                       "zonetick_hook 1, 0x0F, 0x1F, 0x40, 0\n"
                                       ".endif\n"
                                       "zonetick_entry_if __fentry__, \\target\n"
                                       "zonetick_entry_if \"*__fentry__@GOTPCREL(%rip)\", \\target\n"
                                       "zonetick_entry_if \"[QWORD PTR __fentry__@GOTPCREL[rip]]\", \\target\n"
                                       ".if .Lzonetick_is_hook == 0\n"
                                       ".purgem call\n"
                                       "call \\target\n"
                                       "zonetick_watch_calls\n"
                                       ".endif\n"
                                       ".endm\n"
                                       ".endm\n"
                                       "zonetick_watch_calls\n";

/* After a tail call a function would seem to be over, while the work that it was called for is still to come. */
#define WHOLE_CALLS "-fno-optimize-sibling-calls"

/* Each function is to stay in one piece and apart from its equals, and to go through this run's assembler. */
static const char *const gcc_patched[] = {"-fprofile",
                                          "-mfentry",
                                          "-minstrument-return=call",
                                          WHOLE_CALLS,
                                          "-fno-partial-inlining",
                                          "-fno-reorder-blocks-and-partition",
                                          "-fno-ipa-icf",
                                          "-fno-lto",
                                          NULL};

/* XRay's places for hooks, which the driver would not give without its library. With -g1 alone, clang would name an
 * inlined function without its class. */
static const char *const clang_patched[] = {"-Qunused-arguments",
                                            "-fdebug-info-for-profiling",
                                            "-Xclang",
                                            "-fxray-instrument",
                                            "-Xclang",
                                            "-fxray-instruction-threshold=1",
                                            "-Dno_instrument_function=xray_never_instrument",
                                            "-D__no_instrument_function__=__xray_never_instrument__",
                                            WHOLE_CALLS,
                                            NULL};

static const char *const gcc_calling[] = {"-finstrument-functions", NULL};
static const char *const clang_calling[] = {"-Qunused-arguments", "-fdebug-info-for-profiling",
                                            "-finstrument-functions-after-inlining", NULL};

static bool starts_with(const char *word, const char *start)
{
    return strncmp(word, start, strlen(start)) == 0;
}

/* The compiler may stand behind a launcher of its own. */
static size_t words_of_compiler(char **words)
{
    static const char *const launchers[] = {"ccache", "sccache", "distcc", "icecc"};
    for (size_t i = 0; words[1] && i < COUNT_OF(launchers); i++) {
        if (text_equal(last_part_of_path(text_of(*words)), text_of(launchers[i])))
            return 2;
    }
    return 1;
}

/* Its name does not tell which compiler it is, nor for which processor. Returns 0, or why it cannot be run. */
static int read_macros(char **words, bytes *macros)
{
    word_list asked = {0};
    char **compiler = words + words_of_compiler(words) - 1;
    for (char **word = compiler; *word; word++) {
        if (word == compiler || strcmp(*word, "-m32") == 0 || strcmp(*word, "-mx32") == 0 ||
            strcmp(*word, "-m16") == 0 || starts_with(*word, "-mcmodel=") || starts_with(*word, "--target") ||
            strcmp(*word, "-target") == 0 || strcmp(word[-1], "-target") == 0)
            *vec_add(&asked) = *word;
    }
    for (const char *const *word = (const char *const[]){"-dM", "-E", "-xc", "/dev/null", NULL};
         (*vec_add(&asked) = *word);)
        word++;
    int ends[2];
    pid_t child;
    posix_spawn_file_actions_t actions;
    if (pipe2(ends, O_CLOEXEC) != 0)
        return errno;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    int code = posix_spawnp(&child, *compiler, &actions, NULL, (char **)(uintptr_t)asked.items, environ); /* NOLINT */
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    char part[4096];
    for (ssize_t size; (size = read(ends[0], part, sizeof part)) > 0;)
        ztk_bytes_append(macros, part, (size_t)size);
    close(ends[0]);
    if (code == 0)
        waitpid(child, NULL, 0);
    vec_free(&asked);
    return code;
}

/* NULL for a compiler that has no hooks which `record` can use. */
static const char *const *options_for(const char *macros)
{
    const char *gcc = strstr(macros, "#define __GNUC__ ");
    bool can_patch = strstr(macros, "#define __x86_64__ ") && strstr(macros, "#define __LP64__ ");
    if (!gcc || !strstr(macros, "#define __linux__ "))
        return NULL;
    if (strstr(macros, "#define __clang__ "))
        return can_patch ? clang_patched : clang_calling;
    /* In that model its hooks are calls through a register. */
    can_patch &= !strstr(macros, "#define __code_model_large__ ");
    return can_patch && strtol(gcc + strlen("#define __GNUC__ "), NULL, 10) >= FIRST_GCC_WITH_EXITS ? gcc_patched
                                                                                                    : gcc_calling;
}

/* Not if it only preprocesses, or has been asked for hooks already. */
static bool needs_hooks(char **words)
{
    for (; *words; words++) {
        if (strcmp(*words, "-E") == 0 || starts_with(*words, "-finstrument-functions"))
            return false;
    }
    return true;
}

static bool names_an_input(char **words)
{
    for (; *words; words++) {
        if (**words != '-' || !(*words)[1])
            return true;
    }
    return false;
}

static int cannot_run(const char *compiler, int code)
{
    say("cannot run %s: %s", compiler, strerror(code));
    return EXIT_NO_COMPILER;
}

static int run(const arguments *given)
{
    static const char *const none[] = {NULL};
    char **words = given->operands;
    const char *program = *words;
    char **rest = words + words_of_compiler(words);
    bytes macros = {0};
    /* A project may be given this command both as its compiler and as its launcher. */
    bool twice = text_equal(last_part_of_path(text_of(rest[-1])), text_of("zonetick"));
    bool wanted = !twice && needs_hooks(rest) && names_an_input(rest);
    int code = wanted ? read_macros(words, &macros) : 0;
    const char *const *options = wanted ? options_for(bytes_c_string(&macros)) : none;
    ztk_bytes_free(&macros);
    if (code != 0)
        return cannot_run(rest[-1], code);
    if (!options)
        return usage_error(given, "%s is neither gcc nor clang for Linux, so its functions cannot be given hooks",
                           rest[-1]);

    word_list all = {0};
    for (char **word = words; word < words + given->operand_count; word++) {
        /* First, so that the project's own choice counts. It is enough for names and places. */
        if (word == rest && wanted)
            *vec_add(&all) = "-g1";
        /* An assembler that is given a file does not read a pipe. */
        if (options != gcc_patched || strcmp(*word, "-pipe") != 0)
            *vec_add(&all) = *word;
    }
    for (const char *const *word = options; *word; word++)
        *vec_add(&all) = *word;
    char to_assembler[32];
    if (options == gcc_patched) {
        int fd = memfd_create("zonetick-hooks.s", 0);
        if (fd < 0 || write(fd, assembler_macros, sizeof assembler_macros - 1) < 0)
            code = errno;
        snprintf(to_assembler, sizeof to_assembler, "-Wa,/dev/fd/%d", fd);
        *vec_add(&all) = to_assembler;
    }
    *vec_add(&all) = NULL;
    if (code == 0 && execvp(program, (char **)(uintptr_t)all.items) != 0) /* NOLINT(performance-no-int-to-ptr) */
        code = errno;
    vec_free(&all);
    return cannot_run(program, code);
}

const command cc_command = {
    .name = "cc",
    .operands = "COMPILER [ARGUMENTS]",
    .summary = "compile so that `record --functions` sees every function",
    .description =
        "Runs gcc or clang with options that leave room for a hook at each function's entry and exits, which\n"
        "`zonetick record --functions` fills in. The program needs no change and no library.\n\n"
        "It serves as CC=\"zonetick cc gcc\", and as CMake's -DCMAKE_C_COMPILER_LAUNCHER=\"zonetick;cc\".",
    .example = "zonetick cc gcc -O2 program.c -o program",
    .options = (const option[]){{0}},
    .fewest_operands = 1,
    .most_operands = SIZE_MAX,
    .needs = "a compiler",
    .runs_program = true,
    .run = run,
};
