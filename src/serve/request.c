#include "serve/request.h"

#include "platform/tools/network.h"
#include "serve/http.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

enum { MOST_TRACKS = 64 };

void refuse(page_request *r, unsigned status, const char *format, ...)
{
    if (r->status != 0)
        return;
    r->status = status;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(r->why.message, sizeof r->why.message, format, arguments);
    va_end(arguments);
}

bool request_abandoned(void *context)
{
    page_request *r = context;
    int fd = (int)http.get_connection_info(r->connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    r->abandoned = r->abandoned || socket_peer_left(fd);
    return r->abandoned;
}

text request_text(const page_request *r, const char *name)
{
    if (r->connection)
        return text_of(http.lookup_connection_value(r->connection, MHD_GET_ARGUMENT_KIND, name));
    for (const char *at = r->parameters.data; at < r->parameters.data + r->parameters.size;) {
        text value = text_of(at + strlen(at) + 1);
        if (strcmp(at, name) == 0)
            return value;
        at = value.data + value.size + 1;
    }
    return text_of("");
}

static bool take_integer(const char **at, int64_t least, int64_t most, int64_t *value)
{
    char *rest;
    errno = 0;
    *value = strtoll(*at, &rest, 10);
    bool sound = rest != *at && errno == 0 && *value >= least && *value <= most;
    *at = rest;
    return sound;
}

static int64_t request_integer(page_request *r, const char *name, int64_t least, int64_t most)
{
    const char *at = request_text(r, name).data;
    int64_t value;
    if (take_integer(&at, least, most, &value) && !*at)
        return value;
    refuse(r, MHD_HTTP_BAD_REQUEST, "%s must be a whole number from %" PRId64 " to %" PRId64, name, least, most);
    return 0;
}

uint64_t request_number(page_request *r, const char *name, uint64_t most)
{
    return (uint64_t)request_integer(r, name, 0, (int64_t)most);
}

int64_t request_page_time(page_request *r, const char *name)
{
    return request_integer(r, name, -(int64_t)TIME_LIMIT_NS, (int64_t)TIME_LIMIT_NS);
}

uint64_t request_time(page_request *r, const char *name)
{
    return file_time(r->trace, request_page_time(r, name));
}

selection request_range(page_request *r)
{
    selection range = EVERYTHING;
    range.from_ns = request_time(r, "from");
    range.to_ns = request_time(r, "to");
    if (range.to_ns < range.from_ns)
        refuse(r, MHD_HTTP_BAD_REQUEST, "to lies before from");
    for (const char *at = request_text(r, "tracks").data; *at && r->status == 0; at += *at == ',') {
        int64_t track;
        if (!take_integer(&at, 0, TRACK_LIMIT - 1, &track) || (*at && *at != ',') || r->tracks.count == MOST_TRACKS)
            refuse(r, MHD_HTTP_BAD_REQUEST, "tracks must be a list of up to %d ids", MOST_TRACKS);
        else
            map_set(&r->tracks, (uint64_t)track, 1);
        range.tracks = &r->tracks;
    }
    return range;
}

code_scope request_code_scope(page_request *r)
{
    uint32_t inside = (uint32_t)request_number(r, "inside", SITE_LIMIT - 1);
    return (code_scope){.range = request_range(r),
                        .zone = inside == SITE_UNKNOWN ? text_of("")
                                                       : qualified_name(catalog_site(&r->trace->catalog, inside))};
}

spelling exact_digits(uint64_t number)
{
    spelling digits;
    snprintf(digits.chars, sizeof digits.chars, "%" PRIu64, number);
    return digits;
}

spelling edition_name(const edition *of)
{
    return exact_digits(HASH_OF(of->version, of->live));
}

void reply_omissions(page_request *r, const selection *range, const caveats *known)
{
    omissions found = omissions_of(r->trace, range, known);
    json_omissions(&r->json, &found);
}

void reply_doubles(page_request *r, const double *values, size_t count)
{
    ztk_bytes_append(&r->body, values, count * sizeof *values);
}
