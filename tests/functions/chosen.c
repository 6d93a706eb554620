/* Marked zones for --only and --skip; and with an argument, a site that is culled as a binding would. */
#include "client/events/adapting.h"

#include <setjmp.h>
#include <string.h>

static jmp_buf landing;

static __attribute__((noinline)) void draw(int jumps)
{
    ZTK_ZONE("draw sprites");
    ZTK_VALUE("sprites", 1);
    {
        ZTK_ZONE("upload");
        ZTK_VALUE("n", 10);
    }
    ZTK_VALUE("sprites", 1);
    if (jumps)
        longjmp(landing, 1);
}

static void cull(void)
{
    static ztk_site tiny = {0, __LINE__, 0, "tiny", "cull", __FILE__, NULL};
    ztk_cull_tally tally = {0};
    for (int i = 0; i < 100000; i++) {
        ztk_zone_end(ztk_zone_begin(&tiny, NULL));
        if (ztk_culling() && !ztk_site_skipped(&tiny) && ztk_cull_count(&tally, 1, 5, 30))
            ztk_site_cull(&tiny);
    }
}

int main(int argc, char **argv)
{
    ZTK_ZONE("frame");
    for (int i = 0; i < 10; i++) {
        const char *name = i % 2 ? "odd" : "even";
        draw(0);
        ZTK_ZONE_DYNAMIC(name, strlen(name));
    }
    if (argc > 1 && strcmp(argv[1], "cull") == 0)
        cull();
    else if (argc > 1 && setjmp(landing) == 0)
        draw(1);
    ZTK_VALUE("n", 100);
}
