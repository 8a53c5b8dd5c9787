#include "lib/match/reason.h"

#include "lib/base/text.h"

static const char *const names[WAIT_REASON_COUNT] = {
    [WAIT_UNKNOWN] = "Unknown",
    [WAIT_NO_MACHINE] = "NoMachine",
    [WAIT_REFUSED] = "Refused",
    [WAIT_SET_ASIDE] = "SetAside",
    [WAIT_BUSY] = "Busy",
    [WAIT_BEHIND] = "BehindOthers",
    [WAIT_QUOTA] = "Quota",
    [WAIT_LIMIT] = "Limit",
    [WAIT_RESERVED] = "ReservedForOthers",
    [WAIT_RESERVATION] = "Reservation",
    [WAIT_SCHEDD] = "Schedd",
};

const char *wait_reason_name(enum wait_reason reason)
{
    return names[reason];
}

enum wait_reason wait_reason_named(const char *name)
{
    for (enum wait_reason reason = 0; reason < WAIT_REASON_COUNT; reason++) {
        if (text_equal(name, names[reason])) {
            return reason;
        }
    }
    return WAIT_UNKNOWN;
}
