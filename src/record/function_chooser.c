#include "record/function_chooser.h"

#include "format/functions.h"
#include "format/zone_patterns.h"
#include "platform/clock.h"
#include "platform/linux/recorder.h"
#include "platform/os.h"
#include "platform/socket.h"
#include "record/function_names.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/random.h>
#include <sys/time.h>
#include <unistd.h>

typedef struct {
    int socket;
    char variable[CHOOSER_BYTES];
    char functions[PATTERNS_BYTES], only[PATTERNS_BYTES], skip[PATTERNS_BYTES];
    resolver *resolver;
} function_chooser;

static function_chooser chooser;

static bool leaves_out(const function_question *question, uint32_t address)
{
    char space[2 * TEXT_LIMIT];
    site_record site = name_function(
        chooser.resolver,
        &(site_record){.line = address, .function = text_of(question->identity), .file = text_of(question->path)},
        space);
    zone_names names = {qualified_name(&site), site.file, text_of(question->path)};
    return patterns_leave_out(chooser.functions, "", &names) || patterns_leave_out(chooser.only, chooser.skip, &names);
}

/* Anyone can connect, so a question counts only with the key, and a silent peer is not waited for. */
static void answer(int peer)
{
    function_question question;
    char verdicts[QUESTION_ADDRESSES];
    setsockopt(peer, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 5}, sizeof(struct timeval));
    if (recv(peer, &question, sizeof question, 0) != sizeof question || question.count > QUESTION_ADDRESSES ||
        memcmp(question.key, chooser.variable, sizeof question.key) != 0)
        return;
    question.path[sizeof question.path - 1] = question.identity[sizeof question.identity - 1] = '\0';
    for (uint32_t i = 0; i < question.count; i++)
        verdicts[i] = (char)leaves_out(&question, question.addresses[i]);
    send(peer, verdicts, question.count, MSG_NOSIGNAL);
}

static void *serve(void *unused)
{
    for (;;) {
        int peer = accept4(chooser.socket, NULL, NULL, SOCK_CLOEXEC);
        if (peer < 0) {
            ztk_os_nap(MILLISECONDS(10));
            continue;
        }
        answer(peer);
        close(peer);
    }
    return unused;
}

static bool read_patterns(char to[PATTERNS_BYTES], const char *variable, error *e)
{
    const char *patterns = getenv(variable);
    return snprintf(to, PATTERNS_BYTES, "%s", patterns ? patterns : "") < PATTERNS_BYTES ||
           fail(e, "a list of patterns is longer than 2,047 bytes");
}

bool function_chooser_start(error *e)
{
    unsetenv(CHOOSER_VARIABLE);
    if (!read_patterns(chooser.functions, FUNCTIONS_VARIABLE, e) || !read_patterns(chooser.only, ONLY_VARIABLE, e) ||
        !read_patterns(chooser.skip, SKIP_VARIABLE, e))
        return false;
    if (strcmp(chooser.functions, "*") == 0 && !*chooser.only && !*chooser.skip)
        return true;
    uint64_t random[3];
    if (getrandom(random, sizeof random, 0) != sizeof random)
        return fail(e, "cannot get random numbers: %s", strerror(errno));
    snprintf(chooser.variable, sizeof chooser.variable,
             "%016" PRIx64 "%016" PRIx64 "%" PRIx64 "zonetick-chooser-%016" PRIx64, random[0], random[1],
             ztk_os_sandbox(), random[2]);
    struct sockaddr_un address;
    socklen_t size = ztk_os_recorder_address(chooser.variable + RECORDER_KEY_BYTES + 1, &address);
    chooser.resolver = resolver_open((symbol_search){0});
    chooser.socket = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (chooser.socket < 0 || bind(chooser.socket, (struct sockaddr *)&address, size) != 0 ||
        listen(chooser.socket, SOMAXCONN) != 0 || (errno = ztk_os_thread_start(&(os_thread){0}, serve, NULL)) != 0)
        return fail(e, "cannot listen for the program's questions about its functions: %s", strerror(errno));
    setenv(CHOOSER_VARIABLE, chooser.variable, 1);
    return true;
}
