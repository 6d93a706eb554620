/* Who is at the other end of a loopback connection, by the kernel's tables of sockets. */
#include "platform/os.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "platform/sockaddr.h"

/* Fields of a table's line, counted from the state. */
enum { FIELD_USER = 4, FIELD_INODE = 6 };

/* A table that changes while it is read may leave a line out. */
enum { TABLE_READS = 3 };

/* How every user appears that our user namespace has no id for. */
enum { UNMAPPED_USER = 65534 };

enum { ENDPOINT_CHARS = 40 };

/* As the tables write it. An IPv6 socket may have reached an IPv4 address, and is then in the table of IPv6. */
static void format_endpoint(const system_address *address, bool v6_table, char text[ENDPOINT_CHARS])
{
    uint32_t words[4] = {0, 0, htonl(0xFFFF), address->v4.sin_addr.s_addr};
    bool v6 = address->any.sa_family == AF_INET6;
    if (v6)
        memcpy(words, &address->v6.sin6_addr, sizeof words);
    unsigned port = ntohs(v6 ? address->v6.sin6_port : address->v4.sin_port);
    if (v6_table)
        snprintf(text, ENDPOINT_CHARS, "%08X%08X%08X%08X:%04X", words[0], words[1], words[2], words[3], port);
    else
        snprintf(text, ENDPOINT_CHARS, "%08X:%04X", words[3], port);
}

/* Copies what follows `key` in the first line that has it. Calls no malloc. */
static bool find_line(const char *path, const char *key, char *rest, size_t capacity)
{
    char lines[OS_PAGE_BYTES + 1];
    bool found = false;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    size_t size = 0;
    for (ssize_t more; fd >= 0 && !found && (more = read(fd, lines + size, sizeof lines - 1 - size)) > 0;) {
        size += (size_t)more;
        lines[size] = '\0';
        const char *at = strstr(lines, key);
        found = at && strchr(at, '\n');
        if (found)
            copy_name(rest, capacity, at + strlen(key));
        const char *end = strrchr(lines, '\n');
        size = end ? strlen(end + 1) : 0;
        memmove(lines, end ? end + 1 : lines, size);
    }
    if (fd >= 0)
        close(fd);
    return found;
}

static unsigned long long number_in_field(const char *line, unsigned index)
{
    for (unsigned i = 0; i < index; i++) {
        line += strcspn(line, " ");
        line += strspn(line, " ");
    }
    return strtoull(line, NULL, 10);
}

static bool find_user(const system_address *from, const system_address *to, bool v6_table, uid_t *user)
{
    char ends[2][ENDPOINT_CHARS];
    format_endpoint(from, v6_table, ends[0]);
    format_endpoint(to, v6_table, ends[1]);
    char key[sizeof ends + 8];
    snprintf(key, sizeof key, ": %s %s ", ends[0], ends[1]);
    char fields[128];
    if (!find_line(v6_table ? "/proc/thread-self/net/tcp6" : "/proc/thread-self/net/tcp", key, fields, sizeof fields))
        return false;
    *user = (uid_t)number_in_field(fields, FIELD_USER);
    /* A socket that has been closed is listed as root's, with no inode. */
    return number_in_field(fields, FIELD_INODE) != 0;
}

static bool every_user_is_mapped(void)
{
    return find_line("/proc/self/uid_map", " 4294967295", (char[2]){0}, 2);
}

bool ztk_os_peer_is_owner(const os_handle *peer)
{
    system_address from = {.v6 = {0}};
    system_address to = {.v6 = {0}};
    if (getpeername(peer->fd, &from.any, &(socklen_t){sizeof from}) != 0 ||
        getsockname(peer->fd, &to.any, &(socklen_t){sizeof to}) != 0)
        return false;
    uid_t user = 0;
    bool found = false;
    for (int i = 0; i < TABLE_READS && !found; i++)
        found = (from.any.sa_family == AF_INET && find_user(&from, &to, false, &user)) ||
                find_user(&from, &to, true, &user);
    return found && (user == 0 || user == getuid() || user == geteuid()) &&
           (user != UNMAPPED_USER || every_user_is_mapped());
}
