/* trial.h - for unit tests: doing some work in a child process, on a disk that fails at one step.
 */
#pragma once

#include <stdbool.h>

#include "lib/base/buffer.h"

enum mishap {
    MISHAP_NONE,
    MISHAP_KILL,
    MISHAP_POWER_CUT,   /* which loses all that was not synced */
    MISHAP_PARTIAL_CUT, /* which keeps some of it */
    MISHAP_DISK_ERROR,
    MISHAP_FULL_DISK,
    MISHAP_NO_SYNCS, /* from that step on, as if the program lacked them */
};

struct trial {
    char *root;
    char *folder; /* for the work's files */
    enum mishap mishap;
    int step; /* the write, sync or rename that it comes at, from 1 */
    int steps_taken;
    bool has_struck;
    int notes[4]; /* the work's own, which outlast its process */
};

/* Its folder is empty. */
struct trial *trial_new(enum mishap mishap, int step);
void trial_free(struct trial *trial);
DEFINE_AUTO(trial, trial_free)

enum {
    WORK_DONE,
    WORK_REFUSED,   /* as a daemon that gives up does */
    WORK_WRONG = 3, /* it found a promise broken */
    WORK_STOPPED,   /* by the mishap */
};

typedef int trial_work_fn(struct trial *trial);

/* Returns what `work` returned or exited with. The mishap can come only in a trial's first run. */
int trial_run(struct trial *trial, trial_work_fn *work);

/* Makes the folder durable, or takes from it all that is not. */
void trial_settle(const struct trial *trial);
void trial_cut_power(const struct trial *trial);

/* A file in the folder. One that is missing is empty. */
struct buffer trial_read(const struct trial *trial, const char *name);
void trial_write(const struct trial *trial, const char *name, const struct buffer *contents);
bool trial_file_is(const struct trial *trial, const char *name, const struct buffer *contents);

/* `usual`, or 1 if KUNTUR_EVERY_STEP is set. */
int trial_stride(int usual);

/* Has `play` play a new trial for each mishap but the last, at every `stride`-th step until the
 * work has no more. */
void trial_sweep(void (*play)(struct trial *trial), int stride);

/* Fails the test, saying which trial it was and what its work last logged. */
void trial_fail(const struct trial *trial, const char *expectation);

#define TRIAL_EXPECT(trial, condition) ((condition) ? (void)0 : trial_fail(trial, #condition))
