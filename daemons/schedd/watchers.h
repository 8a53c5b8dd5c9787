/* watchers.h - tells a DAGMan at once that its nodes' log has new events.
 *
 * A log has one watcher, the latest. That is also how a DAGMan makes sure that a submit which its
 * killed predecessor had under way is either in the log already or never committed. */
#pragma once

#include "daemons/schedd/schedd.h"

struct watchers *watchers_new(struct journal *journal);

command_fn handle_watch_log;

/* Accepts NULL. */
void watcher_free(struct watcher *watcher);
