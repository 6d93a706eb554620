/* Serves the least history there is, and makes a burst of zones for each line on its standard input. */
#include <zonetick/serve.h>

#include <stdio.h>

int main(void)
{
    const char *address;
    ztk_serve_options options = ZTK_SERVE_OPTIONS_INIT;
    options.keep_bytes = 1;
    if (ztk_serve(&options, &address) != ZTK_ERROR_OPTIONS)
        return 1;
    /* As from a header that had no port yet: what lies behind the struct must not be read. */
    options.keep_bytes = 64 << 10;
    options.size = offsetof(ztk_serve_options, port);
    options.port = 1 << 20;
    if (ztk_serve(&options, &address) != ZTK_OK || !ztk_is_recording())
        return 1;
    if (ztk_serve(NULL, &address) != ZTK_ERROR_BUSY)
        return 1;
    puts(address);
    fflush(stdout);
    while (getchar() != EOF) {
        for (unsigned i = 0; i < 20000; i++) {
            ZTK_ZONE("burst");
            ZTK_VALUE("scattered", i * 2654435761U);
        }
    }
    return 0;
}
