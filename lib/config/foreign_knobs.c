/* foreign_knobs.c - those of HTCondor's settings about which there is more to know than the name.
 */
#include "lib/config/knob.h"

static const struct foreign_knob foreign_knobs[] = {
    { "NEGOTIATOR_CONSIDER_EARLY_PREEMPTION", "True", false, NULL },
    { "ALLOW_PSLOT_PREEMPTION", "True", false, NULL },
    { "NEGOTIATOR_DEPTH_FIRST", "True", false, NULL },
    { "NEGOTIATOR_USE_SLOT_WEIGHTS", "True", false, NULL },
    { "GROUP_AUTOREGROUP", "False", false, NULL },
    { "RUNBENCHMARKS", "False", false, NULL },
    { "JOB_STOP_DELAY", "0", false, NULL },
    { "DAGMAN_COPY_TO_SPOOL", "False", false, NULL },
    { "SEC_PASSWORD_FILE", NULL, false,
      "enrol hosts with condor_join in place of a pool password" },

    /* To pass over one of these would let in someone whom the site keeps out. */
    { "HOSTALLOW_<name>", NULL, true,
      "write ALLOW_<level> = USER@DOMAIN, and enrol hosts with condor_join" },
    { "HOSTDENY_<name>", NULL, true, "write DENY_<level> = USER@DOMAIN, or use a firewall" },
    { "ALLOW_<level>_<subsys>", NULL, true, "write <subsys>.ALLOW_<level>" },
    { "DENY_<level>_<subsys>", NULL, true, "write <subsys>.DENY_<level>" },
    { "ALLOW_DEFAULT", NULL, true, "write ALLOW_<level> for each level" },
    { "DENY_DEFAULT", NULL, true, "write DENY_<level> for each level" },
    { "ALLOW_CLIENT", "*", true, NULL },
    { "DENY_CLIENT", NULL, true, NULL },
    { "ALLOW_SUBMIT_FROM_KNOWN_USERS_ONLY", "False", true, NULL },
    { "COLLECTOR_REQUIREMENTS", "True", true, NULL },
    { "SYSTEM_IMMUTABLE_JOB_ATTRS", NULL, true, NULL },
    { "SYSTEM_PROTECTED_JOB_ATTRS", NULL, true, NULL },
    { "AUTH_SSL_REQUIRE_CLIENT_CERTIFICATE", "False", true, NULL },
    { "LIMIT_DIRECTORY_ACCESS", NULL, true, NULL },
    { "START_VANILLA_UNIVERSE", "True", true, NULL },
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
