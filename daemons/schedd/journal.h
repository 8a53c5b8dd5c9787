/* journal.h - getting each event into its user's log exactly once, in order.
 *
 * An event is stored in the same commit as its change. It then goes to the user's agent, and is
 * deleted once the log has been synced. After a crash of either, the agent compares the log with
 * the stored events, and writes only those that are missing.
 *
 * Mail takes the same road. It cannot be compared, so a crash may repeat one letter. */
#pragma once

#include "daemons/schedd/store.h"
#include "lib/daemon/spawner.h"

struct journal;

struct log_name {
    const char *account;
    const char *path; /* NULL for a job with no log */
};

/* The account of the site's own log, which this process writes and rotates. */
#define JOURNAL_SITE ""
/* The path of a user's outgoing mail, whose entries are encoded letters. */
#define JOURNAL_MAIL "mail:"

struct journal *journal_new(struct store *store, struct spawner *spawner);

/* The site's log is rotated when it reaches that size, unless either number is 0. */
void journal_set_rotation(struct journal *journal, int64_t size, int64_t kept);

/* Has `appended` called whenever events have been added to a user's log. There is one observer. */
typedef void journal_observer_fn(struct log_name name, void *context);
void journal_observe(struct journal *journal, journal_observer_fn *appended, void *context);

/* For store_load. */
void journal_restore_log(struct journal *journal, int64_t id, int64_t offset,
                         const struct classad *ad);
void journal_restore_events(struct journal *journal, int64_t number, int64_t log, const char *text);

/* `text` is whole events. */
void journal_add(struct journal *journal, struct log_name name, const char *text);

enum patience {
    UNTIL_WRITTEN, /* or given up, as when the folder is gone */
    UNTIL_TRIED,   /* a failure that may pass, such as a full disk, ends the wait too */
};

/* Runs the sequel once all that has been added to that log is in it or, if nothing waits for the
 * log, after the next commit. */
void journal_then(struct journal *journal, struct log_name name, enum patience patience,
                  struct sequel sequel);

/* True if no event waits to be written. */
bool journal_is_idle(const struct journal *journal);
