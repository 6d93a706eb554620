#include "shared_counters.h"

namespace
{
ZTK_COUNTER(in_a_namespace);
}

void tick_in_cpp()
{
    ZTK_METER_PHASE(shared, in_cpp);
    ZTK_COUNT(taken);
    ZTK_COUNT(in_a_namespace);
}
