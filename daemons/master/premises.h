/* premises.h - the folders and files that a pool needs on this host, made at its first start. */
#pragma once

#include "lib/daemon/site.h"
#include "lib/wire/address.h"

/* Makes the folders, and takes the lock that lets one master alone use them, for as long as the
 * process lives. If another master holds it, the error's number is EWOULDBLOCK. */
int premises_occupy(const struct site *site, struct error *error);

/* Makes the pool's signing key, if this host is the central manager and has none. */
int premises_make_key(const struct site *site, struct error *error);

/* Writes the files from which commands and daemons learn the host's address, or removes them. */
int premises_publish_address(const struct site *site, const struct address *address,
                             struct error *error);
void premises_retract_address(const struct site *site);
