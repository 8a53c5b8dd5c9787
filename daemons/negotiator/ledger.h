/* ledger.h - what the negotiator keeps on disk: each submitter's record, usage by the month, and
 * the schedds that may hold claims. A thread of its own writes it, one batch at a time. */
#pragma once

#include "daemons/negotiator/negotiator.h"

/* Gives the matchmaker its records, and has the negotiator await those schedds. The result lasts as
 * long as the process. */
struct ledger *ledger_open(struct negotiator *negotiator, struct error *error);

/* Writes all that has changed, as also happens every few seconds, and then ends `reply` if that is
 * not NULL. */
void ledger_save(struct ledger *ledger, struct reply *reply);
/* The record of that name has been edited or deleted, and is part of the next save. */
void ledger_note_edit(struct ledger *ledger, const char *name);
/* Saves, and ends the process. */
void ledger_close(struct ledger *ledger);

/* Brings the submitter's record up to now, with its times of use. */
void ledger_update_record(struct submitter *submitter);
/* Under the names that HTCondor's accounting ads have. */
void ledger_put_record(const struct record *record, struct classad *ad);

struct usage_row {
    int month; /* such as 202612 */
    char *submitter;
    char *group;
    struct usage seconds;
};

struct usage_rows {
    ARRAY_FIELDS(struct usage_row);
};

/* Borrows the rows. `failure` is NULL if they are all there. */
typedef void ledger_usage_fn(const struct usage_rows *rows, const struct error *failure,
                             void *context);

void ledger_read_usage(struct ledger *ledger, ledger_usage_fn *done, void *context);
