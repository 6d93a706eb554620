/* A program for Tracy, in C or C++. */
#include <tracy/TracyC.h>

static const struct ___tracy_source_location_data place = {"placed", "main", TracyFile, TracyLine, 0};
static volatile int calls;

__declspec(noinline) static void with_stack(void)
{
    TracyCMessageLS("with stack", 2);
    calls++;
}

int main(void)
{
    TracyCZoneN(zone, "macro", 1);
    ___tracy_emit_zone_end(___tracy_emit_zone_begin(&place, 1));
    ___tracy_emit_memory_alloc(&place, 8);
    ___tracy_emit_memory_alloc_named(&zone, 16, 0, "pool");
    with_stack();
    TracyCZoneEnd(zone);
    return 0;
}
