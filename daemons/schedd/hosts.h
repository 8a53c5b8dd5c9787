/* hosts.h - the schedd's dealings with startds, which dial in to offer claims and to end them. */
#pragma once

#include "daemons/schedd/schedd.h"

command_fn handle_startd_here;
command_fn handle_offer_claim;
command_fn handle_claim_ended;
void host_disconnected(struct host *host, const struct error *why);

/* Ends the claims of revoked hosts, whether or not their startds are connected. */
loop_fn hosts_drop_revoked;

/* From the collector: a new StartId says that all the startd's old jobs are gone. */
loop_fn hosts_subscribe;
command_fn handle_startd_ads;

/* Finds or adds it. A host is freed once it has neither claims nor a connection. */
struct host *host_named(struct schedd *schedd, const char *name, const char *start_id);
const char *host_start_id(const struct host *host);

void host_add_claim(struct host *host, const char *id, struct claim *claim);
/* Gives the claim back, and forgets it. */
void host_release_claim(struct host *host, const char *id);
/* Has the startd end the claim at once. It then reports that. False if it is not connected. */
bool host_kill_claim(struct host *host, const char *id);
