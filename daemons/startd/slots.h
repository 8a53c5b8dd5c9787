/* slots.h - the machine's slots and their ads. Dynamic slots are carved from a partitionable one
 * for a claim, and merged back at its end, so what is given out never exceeds what there is. */
#pragma once

#include "daemons/startd/hardware.h"
#include "lib/daemon/daemon.h"
#include "lib/job/resources.h"

struct slots;

struct slot {
    struct classad *ad;

    /* The rest is private. */
    struct slots *all;
    struct slot *parent; /* of a dynamic slot */
    int64_t number;      /* among its parent's */
    bool is_partitionable;
    bool is_claimed;
    struct resources free;
    struct binding binding;
    ARRAY(int64_t) spare_numbers; /* of dynamic slots that are gone */
    int64_t highest_number;
};

/* Looks at the machine and the configuration. */
struct slots *slots_new(struct daemon *daemon, struct error *error);

/* Advertises the slots at first, and brings the load figures up to date when they are due. */
void slots_refresh(struct slots *slots);
/* Takes every slot's ad out of the pool, for good. */
void slots_withdraw(struct slots *slots);

/* Claims the slot of that name, or a share of it, if it and the job accept each other. */
struct slot *slots_claim(struct slots *slots, const char *name, const struct classad *job,
                         const char *user, struct error *error);

/* Fails, saying why, unless the slot and the job accept each other. */
int slot_check_job(const struct slot *slot, const struct classad *job, struct error *error);

/* Shows whose claim it is. */
void slot_set_client(struct slot *slot, const char *schedd_name);

/* Shows the job that it runs, or with NULL that it is idle. */
void slot_set_job(struct slot *slot, const struct classad *job);

/* Ends the claim. A dynamic slot is freed. */
void slot_release(struct slot *slot);
