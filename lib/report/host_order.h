/* host_order.h - what the commands that give orders to hosts share: which hosts a command
 * line names, and how an order gets to each.
 *
 * An execute host takes no connections, so an order for any host but this one goes by way of the
 * collector. */
#pragma once

#include "lib/base/options.h"
#include "lib/client/client.h"

/* With nothing named, it means this host. */
struct host_choice {
    enum service service; /* the command sets this, before the options */
    struct strings names; /* of hosts, daemons or slots, or addresses */
    struct expr *constraint;
    bool wants_all;
    const char *pool;
};

#define AUTO_HOST_CHOICE __attribute__((cleanup(host_choice_release))) struct host_choice

void host_choice_release(struct host_choice *choice);

/* -name, -addr, -all, -constraint and -pool, and operands. Their settings are the choice. */
extern const struct option_row host_options[];
option_fn host_choice_take_name;

/* -daemon, and each daemon's name as an option. Their settings are an `enum service`. */
extern const struct option_row daemon_options[];

/* `daemon` is its name, or NULL for this host's if none was named. */
typedef void host_done_fn(const char *daemon, const struct classad *answer, void *context);

/* Gives the order to each chosen daemon, with `Slot` if a slot was named. It says what goes wrong,
 * goes on to the next host, and returns the command's exit status. */
int host_order_send(const struct host_choice *choice, const struct classad *order,
                    host_done_fn *done, void *context);
