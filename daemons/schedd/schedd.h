/* schedd.h - the schedd's state, which its parts share. */
#pragma once

#include "daemons/schedd/autocluster.h"
#include "daemons/schedd/history.h"
#include "daemons/schedd/job_logs.h"
#include "daemons/schedd/receipts.h"
#include "lib/daemon/daemon.h"

struct schedd {
    struct daemon daemon;
    struct spawner *spawner;

    struct queue queue;
    struct autoclusters autoclusters;
    struct store *store;
    struct receipts *receipts;
    struct journal *journal;
    struct watchers *watchers;
    struct news *news;
    struct job_logs *logs;
    struct history history;

    struct classad *settings; /* stored: ReservedClusterId, MachineAttrs */
    int32_t last_cluster_id;

    struct claims *claims;
    struct tenures *tenures;
    struct locals *locals;
    struct map hosts;    /* of struct host, by startd name */
    struct map sweepers; /* by account */
    struct inquiries *inquiries;
    struct demand *demand;
    struct enforcer *enforcer;
    struct pacer *pacer;
    struct outcomes *outcomes;
    struct transforms *transforms; /* NULL if there are none */
    struct submit_rules *submit_rules;
    struct timer *figures; /* has its ads sent again */
    bool is_stopping;      /* it starts no more jobs */
    bool is_exiting;       /* nor takes any */
    bool is_backing_up;
};

/* What the schedd knows of a connection. */
struct visitor {
    struct submission *submission;
    struct spooling *spooling;
    struct host *host;
    struct watcher *watcher;
    struct subscriber *subscriber;
};

struct visitor *visitor_of(struct channel *channel);

/* True for those who may act on everyone's jobs. */
bool schedd_is_super_user(const struct schedd *schedd, const struct peer *peer);
