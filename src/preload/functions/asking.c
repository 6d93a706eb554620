/* Asks the recorder which functions its patterns leave out. format/functions.h has the protocol.
 *
 * It makes system calls itself, so that none is a point of cancellation, or counts as a wait of the program's. */
#include "client/events/choosing.h"
#include "platform/linux/recorder.h"
#include "platform/socket.h"
#include "preload/functions/functions.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

static char chooser[CHOOSER_BYTES];

/* The program may clear its environment later. */
void prepare_asking(void)
{
    const char *variable = ztk_os_variable(CHOOSER_VARIABLE);
    size_t size = variable ? strlen(variable) : 0;
    if (*chooser || size <= RECORDER_KEY_BYTES + 1 || size >= sizeof chooser)
        return;
    memcpy(chooser, variable, size + 1);
    const char *patterns = ztk_os_variable(FUNCTIONS_VARIABLE);
    if (patterns && strcmp(patterns, "*") != 0)
        ztk_note_patterns(client(), "--functions", patterns);
}

#define UNTIL_DONE(result, call) \
    do \
        (result) = (call); \
    while ((result) < 0 && errno == EINTR)

static bool exchange(const function_question *question, char answer[QUESTION_ADDRESSES])
{
    /* Such a filter may kill for the next call. */
    if (ztk_os_sandbox_is_tighter(strtoul((char[]){chooser[RECORDER_KEY_BYTES], '\0'}, NULL, 16)))
        return false;
    struct sockaddr_un address;
    socklen_t size = ztk_os_recorder_address(chooser + RECORDER_KEY_BYTES + 1, &address);
    long fd = syscall(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
    if (fd < 0)
        return false;
    long done;
    UNTIL_DONE(done, syscall(SYS_connect, fd, &address, size));
    if (done >= 0)
        UNTIL_DONE(done, syscall(SYS_sendto, fd, question, sizeof *question, MSG_NOSIGNAL, NULL, 0));
    if (done >= 0)
        UNTIL_DONE(done, syscall(SYS_recvfrom, fd, answer, question->count, 0, NULL, NULL));
    syscall(SYS_close, fd);
    return done == (long)question->count;
}

static OUT_OF_LINE bool ask(const os_module *loaded, hooked_function *first, uint32_t count)
{
    function_question question = {.count = 0};
    char answer[QUESTION_ADDRESSES] = {0};
    memcpy(question.key, chooser, sizeof question.key);
    ztk_os_module_path(loaded, question.path, sizeof question.path);
    if (loaded->build_id_size > 0)
        ztk_identity_of_build(loaded->build_id, loaded->build_id_size, question.identity);
    else
        ztk_identity_of_code(loaded->first_code, loaded->first_code_size, question.identity);
    for (hooked_function *f = first; f < first + count; f += question.count) {
        question.count = (uint32_t)min_u64((uint64_t)(first + count - f), QUESTION_ADDRESSES);
        for (uint32_t i = 0; i < question.count; i++)
            question.addresses[i] = f[i].address;
        if (!exchange(&question, answer))
            return false;
        for (uint32_t i = 0; i < question.count; i++)
            f[i].skipped = answer[i] == 1;
    }
    return true;
}

void ask_about_functions(const os_module *loaded, hooked_function *first, uint32_t count)
{
    static _Atomic bool said;
    if (*chooser && !ask(loaded, first, count) && !atomic_exchange(&said, true))
        ztk_complain("cannot ask the recorder which functions the patterns leave out, so it gets more than those");
}
