/* macOS and FreeBSD look no address up. They show the names that a trace holds already. */
#include "symbols/resolver.h"

resolver *resolver_open(symbol_search search)
{
    (void)search;
    return NULL;
}

const symbol *resolve(resolver *r, const site_record *module, uint64_t offset)
{
    (void)r, (void)module, (void)offset;
    static const symbol missing = {.state = SYMBOL_MISSING};
    return &missing;
}

void resolver_close(resolver *r)
{
    (void)r;
}
