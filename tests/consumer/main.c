#include <zonetick.h>

void inner(void);

int main(void)
{
    ZTK_FUNCTION();
    inner();
    return 0;
}
