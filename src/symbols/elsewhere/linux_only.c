/* On the other systems, what only Linux can do with a program's files says so. */
#include "symbols/disassembly.h"

bool debuginfod_usable(error *e)
{
    return fail(e, "it needs Linux");
}

bool disassemble(resolver *r, const site_record *module, uint64_t offset, instruction_handler *handle, void *context,
                 error *e)
{
    (void)r, (void)module, (void)offset, (void)handle, (void)context;
    return fail(e, "showing instructions needs Linux");
}

bool resolve_inlined(resolver *r, const site_record *module, uint64_t address, bytes *names)
{
    (void)r, (void)module, (void)address, (void)names;
    return false;
}

bool resolve_extent(resolver *r, const site_record *module, uint64_t offset, function_extent *out)
{
    (void)r, (void)module, (void)offset, (void)out;
    return false;
}
