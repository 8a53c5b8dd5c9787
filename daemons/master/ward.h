/* ward.h - one daemon in the master's care: its sockets, its process, and its restarts.
 *
 * A ward is started again whenever its process ends, unless it is off. One that dies while it
 * waits for its turn to stop is started again too, since that wait can last for days. */
#pragma once

#include "daemons/master/leash.h"
#include "lib/daemon/loop.h"
#include "lib/daemon/site.h"

/* The router stands in for the master itself. */
struct ward {
    struct household *household;
    enum service service;
    char *program;   /* NULL if this host does not run it */
    int listener_fd; /* -1 while it is off, so that callers are refused and do not wait */
    int route_fds[2];
    struct watch *route_watch; /* hangs up on the router's callers meanwhile */

    pid_t pid; /* 0 while it is not running */
    struct leash *leash;
    int64_t started_ms;
    uint64_t stamp;  /* of its programs then */
    unsigned deaths; /* in a row, each soon after its start */
    struct timer *restart;
    bool awaits_strays;

    int ready_fd;
    struct watch *ready_watch; /* exists until it has said whether it could start */
    bool has_started;          /* what it said */

    bool is_off;        /* or will be, once its process has ended */
    enum manner wanted; /* how that process is to be stopped */
    enum manner told;   /* and how far that has gone */
    struct timer *deadline;
};

/* What the wards share. */
struct household {
    const struct site *site;
    int port_fd;
    int order_fds[2];
    struct ward wards[SERVICE_COUNT];
    ARRAY(pid_t) schedd_sessions; /* of every schedd that has been started */
    bool is_restarting;           /* the next master will start every daemon again */

    /* A ward has started or, with `why`, has failed to. */
    void (*reported)(const struct error *why, void *context);
    void *context;
};

#define WARD_FOREACH(ward, household)                                                              \
    for (struct ward * (ward) = (household)->wards; (ward) < (household)->wards + SERVICE_COUNT;   \
         (ward)++)

/* Makes its sockets, if DAEMON_LIST has it. */
int ward_prepare(struct ward *ward, struct household *household, struct error *error);
int ward_launch(struct ward *ward, struct error *error);

/* Has it run: at once, even if it was waiting to be restarted, or else when it has stopped. */
void ward_turn_on(struct ward *ward);
/* Notes that its process is to stop. A stop that is under way is only ever hastened. */
void ward_want_stop(struct ward *ward, enum manner manner, bool stays_off);
/* Its turn has come: tells the process of that, if it does not know yet. */
void ward_press(struct ward *ward);

bool ward_will_return(const struct ward *ward);
void ward_note_end(struct ward *ward, int wait_status);
enum daemon_state ward_state(const struct ward *ward);
