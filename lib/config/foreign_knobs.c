/* foreign_knobs.c - those of HTCondor's settings about which there is more to know than the name.
 */
#include "lib/config/knob.h"

static const struct foreign_knob foreign_knobs[] = {
    { "NEGOTIATOR_CONSIDER_EARLY_PREEMPTION", "True", false },
    { "ALLOW_PSLOT_PREEMPTION", "True", false },
    { "NEGOTIATOR_DEPTH_FIRST", "True", false },
    { "NEGOTIATOR_USE_SLOT_WEIGHTS", "True", false },
    { "GROUP_AUTOREGROUP", "False", false },
    { "RUNBENCHMARKS", "False", false },
    { "JOB_STOP_DELAY", "0", false },
    { "DAGMAN_COPY_TO_SPOOL", "False", false },

    /* To pass over one of these would let in someone whom the site keeps out. */
    { "HOSTALLOW_<name>", NULL, true },
    { "HOSTDENY_<name>", NULL, true },
    { "ALLOW_<level>_<subsys>", NULL, true },
    { "DENY_<level>_<subsys>", NULL, true },
    { "ALLOW_CLIENT", "*", true },
    { "DENY_CLIENT", NULL, true },
    { "ALLOW_SUBMIT_FROM_KNOWN_USERS_ONLY", "False", true },
    { "COLLECTOR_REQUIREMENTS", "True", true },
    { "SYSTEM_IMMUTABLE_JOB_ATTRS", NULL, true },
    { "SYSTEM_PROTECTED_JOB_ATTRS", NULL, true },
    { "AUTH_SSL_REQUIRE_CLIENT_CERTIFICATE", "False", true },
    { "LIMIT_DIRECTORY_ACCESS", NULL, true },
    { "SEC_ISSUED_TOKEN_EXPIRATION", "-1", true },
    { "SEC_TOKEN_REVOCATION_EXPR", "False", true },
    { "SLOT<n>_USER", NULL, true },
    { "STARTER_ALLOW_RUNAS_OWNER", "True", true },
    { "START_VANILLA_UNIVERSE", "True", true },
};

const struct foreign_knob *foreign_knob_find(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(foreign_knobs); i++) {
        if (knob_pattern_fits(foreign_knobs[i].name, name)) {
            return &foreign_knobs[i];
        }
    }
    return NULL;
}
