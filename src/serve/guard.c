#include "serve/guard.h"

#include "platform/socket.h"
#include "serve/http.h"

#include <errno.h>
#include <unistd.h>

bool token_make(char token[TOKEN_CHARS + 1], error *e)
{
    uint8_t random[TOKEN_CHARS];
    if (getentropy(random, sizeof random) != 0)
        return fail(e, "cannot get random bytes for the viewer's token: %s", strerror(errno));
    for (size_t i = 0; i < TOKEN_CHARS; i++)
        token[i] = "0123456789abcdef"[random[i] % 16];
    token[TOKEN_CHARS] = '\0';
    return true;
}

/* With any port, since a tunnel may have changed it. */
static bool names_loopback(const char *host)
{
    static const char *const names[] = {"127.0.0.1", "localhost", "[::1]"};
    for (size_t i = 0; host && i < COUNT_OF(names); i++) {
        size_t size = strlen(names[i]);
        if (strncmp(host, names[i], size) == 0)
            return !host[size] || (host[size] == ':' && !host[size + 1 + strspn(host + size + 1, "0123456789")]);
    }
    return false;
}

/* Takes the same time wherever the token differs. */
static bool has_token(const char *path, const char *token)
{
    if (strlen(path) < TOKEN_CHARS + 2)
        return false;
    unsigned difference = 0;
    for (size_t i = 0; i < TOKEN_CHARS; i++)
        difference |= (unsigned)(path[i + 1] ^ token[i]) & 0xFF;
    return difference == 0 && path[0] == '/' && path[TOKEN_CHARS + 1] == '/';
}

static bool is_from_owner(const page_request *r)
{
    int fd = (int)http.get_connection_info(r->connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    return ztk_os_peer_is_owner(&(os_handle){.fd = fd});
}

const char *guard_admit(page_request *r, const guard_tokens *tokens, const char *path)
{
    const char *host = http.lookup_connection_value(r->connection, MHD_HEADER_KIND, "Host");
    const char *origin = http.lookup_connection_value(r->connection, MHD_HEADER_KIND, "Origin");
    if (!names_loopback(host))
        refuse(r, MHD_HTTP_FORBIDDEN, "the viewer answers only to 127.0.0.1 and localhost");
    else if (origin && (strncmp(origin, "http://", 7) != 0 || strcmp(origin + 7, host) != 0))
        refuse(r, MHD_HTTP_FORBIDDEN, "the viewer answers only its own page");
    else if (has_token(path, tokens->entrance) && is_from_owner(r))
        refuse(r, MHD_HTTP_SEE_OTHER, "the viewer is at the address that zonetick printed");
    else if (!has_token(path, tokens->page))
        refuse(r, MHD_HTTP_FORBIDDEN, "open the whole address that zonetick printed; it changes with each run");
    return r->status ? NULL : path + TOKEN_CHARS + 2;
}
