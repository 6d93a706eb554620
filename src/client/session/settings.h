/* What kind of recording was asked for, by the environment or by ztk_start. */
#ifndef ZTK_CLIENT_SESSION_SETTINGS_H
#define ZTK_CLIENT_SESSION_SETTINGS_H

#include "format/invitation.h"
#include "format/wire.h"
#include "format/zone_patterns.h"
#include "platform/socket.h"

#include <zonetick.h>

/* The last is that of a fork which had no memory for a pool, and must not write to its parent's. */
typedef enum { MODE_IDLE, MODE_RECORDER, MODE_FILE, MODE_LISTEN, MODE_NO_POOL } client_mode;

typedef struct {
    client_mode mode;
    bool from_environment;
    bool unasked; /* no variable names the recorder, which was found by descent */
    bool invited; /* by `record --pid` */
    bool wait_when_full;
    bool wait_for_fast_capture; /* if not always */
    uint64_t pool_bytes;
    char tracepoints[TRACEPOINT_PATTERN_BYTES];      /* patterns; empty for all */
    char only[PATTERNS_BYTES], skip[PATTERNS_BYTES]; /* of zones; each may be empty */
    bool keeps_short_zones;                          /* none is to be culled */

    char recorder[RECORDER_VARIABLE_BYTES];

    char output[OS_PATH_BYTES]; /* absolute, and perhaps with %p */

    char listen[OS_HOST_BYTES];
    os_address address;
    char token[WIRE_TOKEN_BYTES];
    uint64_t connect_timeout_ns;
} settings;

bool ztk_settings_in_environment(void);

/* Each says what is wrong, and returns false, if no recording can start. */
bool ztk_settings_from_environment(settings *s, const ztk_options *defaults);
bool ztk_settings_from_options(settings *s, const ztk_options *options);
void ztk_settings_from_invitation(settings *s, const invitation_terms *terms);

/* One line on standard error. Only for a recording that was asked for and cannot start or go on, or that moves another
 * aside. */
void ztk_complain(const char *format, ...) ZTK_I_PRINTF(1, 2);

#endif
