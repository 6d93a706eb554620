/* As a language binding that was made for Tracy 0.11 to 0.13: it includes no header, and declares what it calls. */
#include <stddef.h>
#include <stdint.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
typedef struct {
    const char *name, *function, *file;
    uint32_t line, color;
} location;

typedef struct {
    uint32_t id;
    int active;
} context;

context ___tracy_emit_zone_begin(const location *at, int active);
void ___tracy_emit_zone_end(context zone);
void ___tracy_emit_memory_alloc_named(const void *pointer, size_t size, int secure, const char *name);
void ___tracy_emit_memory_free_callstack_named(const void *pointer, int depth, int secure, const char *name);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

int main(void)
{
    static const location here = {"bound", "main", "lib.rs", 3, 0};
    static char blocks[2];
    context zone = ___tracy_emit_zone_begin(&here, 1);
    ___tracy_emit_memory_alloc_named(&blocks[0], 10, 0, "old pool");
    ___tracy_emit_memory_alloc_named(&blocks[1], 5, 1, "old pool");
    ___tracy_emit_memory_free_callstack_named(&blocks[0], 0, 1, "old pool");
    ___tracy_emit_zone_end(zone);
    return 0;
}
