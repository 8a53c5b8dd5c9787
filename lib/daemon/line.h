/* line.h - a claim's second connection, which carries files, so that they never delay an order.
 *
 * It belongs to one chore at a time, whose cancellation ends any wait on it. */
#pragma once

#include "lib/auth/tls.h"
#include "lib/daemon/chore.h"
#include "lib/transfer/conduit.h"

/* Follows the claim's id in the server name. */
#define LINE_NAME_SUFFIX ".files"

/* A zeroed line is closed. */
struct line {
    struct tls *tls;
    int fd;
    const struct chore *chore;
};

/* In a chore: connects to the shadow of the token's claim, at its schedd's numeric address. */
int line_dial(struct line *line, const char *address, const struct token *token,
              const struct chore *chore, struct error *error);

struct conduit line_conduit(struct line *line, const struct chore *chore);

void line_close(struct line *line);
