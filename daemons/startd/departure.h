/* departure.h - giving a borrowed machine back, when it is idle or its time is nearly up.
 *
 * The startd exits with EXIT_LEAVING, and only once it has no claim: each schedd has then heard
 * what became of its jobs, and need not wait out their leases. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct startd;

struct departure {
    struct timer *timer;
    int64_t idle_since_ms; /* holds while there is no claim */
    bool has_given_notice; /* which cannot be taken back */
};

/* At the start, and after each reconfiguration. */
void departure_configure(struct startd *startd);

void departure_note_claim_ended(struct startd *startd);
