/* Programs whose ending, or whose code, the viewer has to show. */
#include "subject.h"

#include <signal.h>
#include <sys/resource.h>

/* SIGNAL, or 0 to fail with status 3: a few frames, and that ending inside a zone. */
SCENE(ending)
{
    ZTK_THREAD_NAME("main");
    for (int i = 0; i < 5; i++) {
        work(3);
        sleep_ms(2);
        ZTK_FRAME();
    }
    ZTK_ZONE("load_level");
    int chosen = (int)number(arguments[0]);
    if (chosen != 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
        signal(chosen, SIG_DFL);
        raise(chosen);
    }
    return 3;
}

/* It waits inside a zone for each line of its input, and answers one with a flood of events. */
SCENE(prompt)
{
    ZTK_THREAD_NAME("main");
    for (;;) {
        {
            ZTK_ZONE("wait_for_input");
            if (getchar() == EOF)
                return 0;
        }
        for (unsigned i = 0; i < 20000; i++) {
            ZTK_ZONE("flood");
            ZTK_VALUE("scattered", i * 2654435761U);
        }
    }
}

static volatile uint64_t stirred;

NOINLINE static void stir(void)
{
    for (int i = 0; i < 100000; i++)
        stirred = stirred * 31 + 7;
}

NOINLINE static void cook(void)
{
    for (int i = 0; i < 1500; i++)
        stir();
    stirred = 0;
}

/* It has no zones, and spends its time in one loop. */
SCENE(hot_loop)
{
    cook();
    return (int)stirred;
}
