#include <zonetick.h>

void inner(void);

void inner(void)
{
    ZTK_FUNCTION();
}
