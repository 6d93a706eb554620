/* Answering `zonetick record --pid`. This runs inside one of the program's events, so it calls no malloc, and waits for
 * no lock that the same thread could hold. */
#include "client/session/state.h"

#include <errno.h>

static invitation_answer accept_terms(client_state *state, const invitation_terms *terms)
{
    settings *s = &state->settings;
    if (s->mode == MODE_RECORDER && strncmp(s->recorder, terms->recorder, sizeof s->recorder) == 0)
        return recorder_has_left(state) ? ANSWER_FAILED : ANSWER_ACCEPTED;
    if (s->mode != MODE_IDLE && s->mode != MODE_NO_POOL && !recorder_has_left(state))
        return ANSWER_BUSY;
    ztk_session_publish(state, 0);
    ztk_settings_from_invitation(s, terms);
    return ztk_greet_recorder(state) ? ANSWER_ACCEPTED : ANSWER_FAILED;
}

/* False if the state is in use, so that a later event must try again. */
static bool answer(invitation *own)
{
    bool invited = own->terms.recorder[0] != '\0';
    client_state *state = invited ? ztk_state_for_start(false) : client();
    if (!state)
        ztk_copy_publish(0);
    if (!state || !spin_try_lock(&state->lock))
        return !state;
    if (invited)
        POKE(own->answer, accept_terms(state, &own->terms));
    if (recorder_has_left(state))
        ztk_session_publish(state, 0);
    /* The recorder has written over this copy's switches. */
    spin_lock(&state->copies_lock);
    ztk_copy_publish(PEEK(state->session));
    spin_unlock(&state->copies_lock);
    spin_unlock(&state->lock);
    return true;
}

void ztk_invitation_answer(void)
{
    invitation *own = &ztk_this_copy.invitation;
    uint32_t stage = INVITATION_PENDING;
    if (ztk_thread.muted || !atomic_compare_exchange_strong(&own->pending, &stage, INVITATION_BEING_READ))
        return;
    int saved_errno = errno;
    int held = ztk_os_cancel_hold();
    bool answered = answer(own);
    stage = INVITATION_BEING_READ;
    atomic_compare_exchange_strong(&own->pending, &stage, answered ? INVITATION_NONE : INVITATION_PENDING);
    ztk_os_cancel_restore(held);
    errno = saved_errno;
}
