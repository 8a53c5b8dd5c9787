/* tether.h - what a run's services share: the way to the shadow, and to the one who waits for them.
 */
#pragma once

#include "daemons/starter/claim_links.h"
#include "daemons/starter/sandbox.h"
#include "lib/job/run.h"

struct tether {
    const struct site *site;
    const struct sandbox *sandbox;
    const struct claim_links *links;
    struct run_id run;
    /* A new shadow can serve only once it has the job's ad, which it shows by passing it on. */
    bool is_shadow_ready;

    int64_t patience_end_ms; /* for a failure that may pass, once the job has exited */
    int hold_code;           /* 0 until a service fails for good */
    struct error failure;

    void *context;
    loop_fn *settled; /* a service has less to wait for */
    loop_fn *doomed;  /* one has failed so that the job must not go on */
};

bool tether_is_ready(const struct tether *tether);

/* Names the run in `header`, and sends it if there is a shadow. `body` may be NULL. */
void tether_send(const struct tether *tether, struct classad *header, const struct buffer *body);

/* False for a notice about an earlier run. */
bool tether_is_meant(const struct tether *tether, const struct request *request);

/* The first failure stays. */
void tether_fail(struct tether *tether, int hold_code, const struct error *why);
