/* liaison.h - the router's line to the master, which answers every order at once and in turn. */
#pragma once

#include "lib/daemon/inheritance.h"

struct liaison;

typedef void liaison_fn(const struct master_answer *answer, void *context);

/* It lasts as long as the process, which it ends when the master is gone. */
struct liaison *liaison_new(void);

/* Calls `answered` on a later turn of the loop. */
void liaison_ask(struct liaison *liaison, struct master_order order, liaison_fn *answered,
                 void *context);
