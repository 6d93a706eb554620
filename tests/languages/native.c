/* A library for Python to call. It is also the least that a binding does. */
#include <zonetick/binding.h>

void call_back(void (*function)(void));

void call_back(void (*function)(void))
{
    ztk_site *site = ztk_site_make("in C!", 4, "call_back", 9, "native.c", 8, 7, ZTK_SITE_STYLE(0, 0x123456));
    ztk_zone zone = ztk_zone_begin(site, NULL);
    function();
    ztk_zone_end(zone);
}
