// Built twice, with names of equal length, so that one lands just where the other was. The inline function and the
// template are where a static variable would keep a library from being unloaded.
#include <zonetick.h>

inline void in_line()
{
    ZTK_ZONE(PLUGIN_NAME);
}

template <class Function>
void call(Function function)
{
    ZTK_FUNCTION();
    function();
}

extern "C" void plugin_run()
{
    call(in_line);
}
