/* The recorder's side of format/invitation.h: finds the clients in a running process, and asks them to record. */
#ifndef ZTK_RECORD_ATTACH_INVITE_H
#define ZTK_RECORD_ATTACH_INVITE_H

#include "base/vec.h"
#include "format/invitation.h"

#include <sys/types.h>

/* Starts zeroed, but for the first two. */
typedef struct {
    pid_t pid;
    invitation_terms terms;

    invitation_answer answer;
    int refusal;                  /* the errno value for which the process's memory is closed to us, or 0 */
    bool found_client, found_old; /* ever; the second is of a client that knows no invitations */

    int memory; /* of one program: it reads as empty after exec */
    bool has_memory;
    VEC(uint64_t) copies; /* the addresses of their invitations */
    uint64_t first_ns, next_search_ns;
} inviter;

/* To be called every few milliseconds. It goes on inviting until there is an answer, and again after an exec. */
void invite(inviter *v, uint64_t now_ns);

/* Takes the invitation back, and has the client look whether its recording is over. False while a client is in the
 * middle of answering, and may yet hand in a pool. */
bool withdraw_invitation(inviter *v);

void inviter_free(inviter *v);

#endif
