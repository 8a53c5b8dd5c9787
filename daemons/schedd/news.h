/* news.h - tells subscribers, such as condor_watch_q, how their clusters are getting on.
 *
 * A cluster's news is its counts, so it costs the same for one job as for a million. A subscriber
 * gets one notice at a time, after the commit of all that it says. While it reads that, newer news
 * of a cluster replaces older, so a slow one costs only less. */
#pragma once

#include "daemons/schedd/schedd.h"

struct news *news_new(struct schedd *schedd);

/* The cluster is new, or one of its jobs has changed. */
void news_note(struct news *news, struct cluster *cluster);
/* The cluster is about to leave the queue. `job` is the ad of its last one. */
void news_note_end(struct news *news, const struct cluster *cluster, const struct classad *job);

command_fn handle_watch_clusters;
command_fn handle_news_taken;

/* Accepts NULL. */
void subscriber_free(struct subscriber *subscriber);
