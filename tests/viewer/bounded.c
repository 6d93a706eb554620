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
    options.keep_bytes = 64 << 10;
    if (ztk_serve(&options, &address) != ZTK_OK)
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
