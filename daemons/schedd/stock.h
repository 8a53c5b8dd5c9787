/* stock.h - a cluster's dormant jobs: written to the store in slices, and read back in order.
 *
 * Only the slice that comes next is in memory. */
#pragma once

#include "daemons/schedd/store.h"
#include "lib/daemon/loop.h"

struct stock;

/* `next` is the first job that is still there, of `total`. `ready` says that more can be taken. */
struct stock *stock_new(struct store *store, struct job_id next, int32_t total, loop_fn *ready,
                        void *context);
/* It leaves the store as it is. */
void stock_free(struct stock *stock);

/* For a submit: adds the ad's own attributes as the next job's, and at last stores the rest. */
void stock_add(struct stock *stock, const struct classad *ad);
void stock_seal(struct stock *stock);

int32_t stock_next_proc(const struct stock *stock);
int32_t stock_total(const struct stock *stock);

/* False if there is no next job, or it is still being read. */
bool stock_is_ready(struct stock *stock);
/* A new ad for the next job, which stays the next until stock_advance. */
struct classad *stock_peek(struct stock *stock, struct error *error);
void stock_advance(struct stock *stock);
