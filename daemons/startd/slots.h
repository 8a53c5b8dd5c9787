/* slots.h - the machine's slots and their ads. Dynamic slots are carved from a partitionable one
 * for a claim, and merged back at its end, so what is given out never exceeds what there is.
 *
 * A slot's ad has what the startd itself sets, and beneath that the site's part: the machine's
 * facts, the configuration, and overlays. A dynamic slot's holds only what differs from its
 * parent's. */
#pragma once

#include "daemons/startd/hardware.h"
#include "daemons/startd/holdings.h"
#include "daemons/startd/placement.h"
#include "daemons/startd/policy.h"
#include "daemons/startd/tenancy.h"
#include "lib/daemon/daemon.h"
#include "lib/job/resources.h"

struct disk_room {
    int64_t free_kib;
    int64_t input_cache_kib;
    int64_t jobs_kib;
};

struct slots {
    struct daemon *daemon;
    struct hardware hardware;
    struct inventory inventory;
    struct resources machine;
    struct disk_room disk; /* at the start, or when it last grew */
    struct placement *placement;
    bool places_all; /* ASSIGN_CPU_AFFINITY */
    struct map by_name;
    struct strings job_attributes; /* those that a slot shows of its job */
    struct strings latches;        /* STARTD_LATCH_EXPRS */
    struct map overlays;           /* by their owners' keys */
    struct classad *drain_overlay; /* it lies over all others; may be NULL */
    bool is_withdrawn;
};

struct slot {
    struct classad *ad;
    struct slots *all;
    int id;
    int type;
    struct resources free;
    struct holdings owned;
    hwloc_bitmap_t threads; /* those that it is bound to, or NULL */
    struct standing standing;
    struct tenancy tenancy;
    double owners_load;      /* its share */
    struct classad *latched; /* what its ad has of the latches; may be NULL */

    /* A dynamic slot has these, */
    struct slot *parent;
    int64_t number; /* among its parent's */
    /* any other these, */
    struct rules rules;
    struct classad *configured; /* the site's part of its ad, before the overlays */
    struct classad *site;       /* and as it is shown */
    int start_verdict;          /* the last, with no job: true, false, or -1 for neither */
    /* and a partitionable one these too. */
    bool is_partitionable;
    struct holdings spare;
    ARRAY(int64_t) spare_numbers; /* of dynamic slots that are gone */
    int64_t highest_number;

    int64_t excess_mib; /* used beyond its Memory by its job, or by those of its dynamic slots */
};

/* slots.c */

/* Looks at the machine and the configuration. The slots have no site's part yet. */
struct slots *slots_new(struct daemon *daemon, struct error *error);

/* Adds a slot with just its name, its type, its size and its resources. */
struct slot *slots_add(struct slots *slots, struct slot *parent, const char *short_name,
                       struct resources size, struct holdings owned);
/* Gives it cores of its own, if the configuration says so. */
void slot_place(struct slot *slot);

/* Gives the slots more disk if over twice as much is free as they have, as after a start on a full
 * one. If so, their site's part is out of date. */
bool slots_grow_disk(struct slots *slots);

void slot_publish(const struct slot *slot, enum urgency urgency);
/* Takes every slot's ad out of the pool, for good. */
void slots_withdraw(struct slots *slots);

/* site_part.c */

/* Fails unless the configuration describes each slot well. */
int slots_check_config(const struct slots *slots, struct config *config, struct error *error);
/* Makes the site's part anew, from the daemon's ad and a configuration that passed that check. */
void slots_configure(struct slots *slots);

/* Lays a copy of the ad over the slots that its SlotMergeConstraint, SlotName, SlotTypeId or SlotId
 * chooses, or else over all, in place of the last with that key. NULL takes that one away. A
 * `slot_id` other than 0 keeps it to that slot. */
void slots_overlay(struct slots *slots, const char *key, int slot_id, const struct classad *ad);
/* Puts the attributes of draining over all slots, in place of the last. A reference is kept. */
void slots_overlay_drain(struct slots *slots, struct classad *ad);

/* load.c */

/* Sets every slot's LoadAvg and CondorLoadAvg. The owner's load takes whole cores: those of free
 * slots first, and so as few jobs' as it can. */
void slots_show_load(const struct slots *slots, double owners_load);
/* For a new job, which is not to answer for an earlier one's excess. */
void slot_renew_load(struct slot *slot);

/* rollup.c */

/* Brings a partitionable slot's Child* lists up to date. */
void rollup_show(const struct slot *parent);
/* Takes them out of a slot's ad, as for a dynamic one that would inherit them. */
void rollup_hide(const struct slot *slot);

/* carving.c */

/* The slot of that name, or a share of it, if it is free and it and the job accept each other. */
struct slot *slots_claim(struct slots *slots, const char *name, const struct classad *job,
                         struct error *error);

/* Fails, saying why, unless the slot and the job accept each other. */
int slot_check_job(const struct slot *slot, const struct classad *job, struct error *error);

/* Frees a dynamic slot. */
void slot_merge_back(struct slot *slot);

/* Shows what the slot can give. */
void slot_show_free(const struct slot *slot);

/* Its job uses that much memory now. What is beyond the slot's comes off its parent's free memory.
 */
void slot_note_memory(struct slot *slot, int64_t used_mib);
/* True if jobs have taken more memory beyond their slots than its parent had left. */
bool slot_is_overcommitted(const struct slot *slot);
