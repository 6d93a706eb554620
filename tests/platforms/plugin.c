#include <zonetick.h>

#ifdef _WIN32
__declspec(dllexport)
#endif
void plugin_work(void);

void plugin_work(void)
{
    ZTK_ZONE("plugin");
}
