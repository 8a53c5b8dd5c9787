/* schedd_link.h - DAGMan's one connection to the schedd. Calls block.
 *
 * Any failure closes it, which also discards a submit that was not committed. */
#pragma once

#include "lib/client/client.h"
#include "lib/daemon/loop.h"
#include "lib/job/job_id.h"

struct schedd_link;

/* `news` is called when the log has grown, and when the connection is lost. */
struct schedd_link *schedd_link_new(struct config *config, loop_fn *news, void *context);

bool schedd_link_is_open(const struct schedd_link *link);
/* True if its last failure was the schedd's refusal of a request. */
bool schedd_link_was_refused(const struct schedd_link *link);

/* Connects if need be. */
int schedd_link_open(struct schedd_link *link, struct error *error);

/* Returns once every event so far is in that log, and no earlier connection that watched it can
 * submit any more. */
int schedd_link_watch(struct schedd_link *link, const char *log_path, struct error *error);

/* Sends a request whose reply is awaited by the schedd_link_call that has to come next. */
int schedd_link_send(struct schedd_link *link, struct classad *header, const struct buffer *body,
                     struct error *error);
/* Returns the reply's header, which the caller owns; or NULL. */
struct classad *schedd_link_call(struct schedd_link *link, struct classad *header,
                                 const struct buffer *body, struct error *error);

struct job_search {
    const char *jobs;       /* ids between blanks */
    const char *projection; /* NULL for whole ads */
    const char *summary;    /* a Summary, for an ad of each cluster; may be NULL */
    bool is_in_history;
};

struct ads {
    ARRAY_FIELDS(struct classad *);
};

void ads_release(struct ads *ads);
#define AUTO_ADS __attribute__((cleanup(ads_release))) struct ads

int schedd_link_find(struct schedd_link *link, const struct job_search *search, struct ads *found,
                     struct error *error);
/* The jobs of a cluster that may have finished. One may come twice. */
int schedd_link_find_cluster(struct schedd_link *link, int32_t cluster, const char *projection,
                             struct ads *found, struct error *error);

int schedd_link_edit(struct schedd_link *link, struct job_id job, const struct classad *changes,
                     struct error *error);
int schedd_link_remove(struct schedd_link *link, const char *jobs, const char *reason,
                       struct error *error);
