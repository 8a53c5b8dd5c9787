/* tenancy.h - who has a slot and what runs in it, and what its ad shows of that. */
#pragma once

#include "daemons/startd/policy.h"
#include "daemons/startd/sensors.h"

struct claim;
struct slot;

/* What the GPUs of a slot did while its job ran. */
struct gpu_use {
    double seconds; /* for which their utilization is known */
    double busy_s;
    int64_t peak_memory_mib;
};

/* A zeroed one is that of a slot with no claim. */
struct tenancy {
    struct claim *claim;
    enum haste haste;         /* of an administrator or a shutdown */
    const char *haste_reason; /* a constant */
    const char *preempted_by; /* another, while the negotiator wants the slot for a job */
    bool is_backfill;         /* it was claimed during a drain */
    int64_t claim_ran_ms;     /* by the claim's jobs before this one */
    int64_t claim_suspended_ms;

    struct classad *job;   /* with its latest usage; NULL if none runs */
    struct classad *shown; /* what the slot's ad has of it */
    int64_t job_began_ms;
    bool is_suspended_by_user;
    double job_cpu_s;
    struct load_meter load;
    struct gpu_use gpus;

    /* The standing as the ad shows it, and how long the slot has spent in each. */
    enum state state;
    enum activity activity;
    int64_t entered_ms; /* 0 until it is first shown */
    int64_t spent_ms[STATE_COUNT][ACTIVITY_COUNT];
};

void tenancy_begin(struct slot *slot, struct claim *claim, const char *user,
                   const char *schedd_name, bool is_backfill);
/* Shows what the claim is charged to, and its rank, from the jobs that it was matched with. */
void tenancy_show_terms(struct slot *slot, const struct classad *job);
void tenancy_end(struct slot *slot);

/* Keeps a reference to the job, and will change it. */
void tenancy_begin_job(struct slot *slot, struct classad *job);
void tenancy_end_job(struct slot *slot);

/* Takes the figures of a starter's `run-usage` into the job. */
void tenancy_note_usage(struct slot *slot, const struct classad *report);
/* Takes figures that the startd has measured itself. True if any has changed. */
bool tenancy_note_figures(struct slot *slot, const struct classad *figures);
/* The job has used that much CPU time in all. Returns how much of it is news. */
double tenancy_note_cpu(struct slot *slot, double cpu_s);

/* Sets State and Activity. True if either has changed. */
bool tenancy_show_standing(struct slot *slot);
/* Sets the figures that change with nothing but the time. */
void tenancy_show_times(const struct slot *slot, int64_t now_ms);
