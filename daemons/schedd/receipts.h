/* receipts.h - how far a command's request got, so that its repeat does nothing twice.
 *
 * Such a request has a Key, which is its command's own, and a Serial that grows with each new
 * request. Its receipt is stored in the same commit as each of its changes. It is kept until the
 * command says that it has its answer, or else for ten minutes of this schedd's life. */
#pragma once

#include "daemons/schedd/store.h"
#include "lib/daemon/channel.h"

struct receipt;
struct receipts;

struct receipts *receipts_new(struct store *store);

/* For store_load. */
void receipts_restore(struct receipts *receipts, struct classad *ad);

/* Sets `*receipt`, to NULL if the request has no Key. The calls below accept that. Fails with
 * EAGAIN while an earlier copy of the request has its receipt open. */
int receipt_open(struct receipts *receipts, const struct request *request, struct receipt **receipt,
                 struct error *error);

/* What has been noted for this request, or NULL if nothing has. */
const struct classad *receipt_progress(const struct receipt *receipt);

/* Replaces that, as part of the commit that is being gathered. */
void receipt_note(struct receipt *receipt, const struct classad *progress);

/* For when all that was noted is on disk. */
void receipt_close(struct receipt *receipt);

/* The command has its answer. */
void receipt_discard(struct receipts *receipts, const struct request *request);
