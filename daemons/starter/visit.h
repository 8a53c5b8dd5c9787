/* visit.h - one visitor's shell or command in a running job, and the bytes to and from it.
 *
 * Each question is answered once: when there is news for it, or after a few seconds without. A
 * question may be repeated after a lost answer, so input is counted in bytes and output in pieces,
 * and the last piece is kept until the next is asked for. */
#pragma once

#include "daemons/starter/tether.h"
#include "lib/daemon/usher_call.h"

struct visit;

/* Takes ownership of `call_fd`, which leads to an usher. `plan` lacks its streams. `question` asks
 * for a terminal if it has Term. `over` says that the visitor has left, and has to free the visit.
 */
struct visit *visit_new(const struct tether *tether, int call_fd, struct usher_plan plan,
                        const struct classad *question, loop_fn *over, void *context,
                        struct error *error);

/* Hangs up on its program. Accepts NULL. */
void visit_free(struct visit *visit);

/* Takes a `visit` whose Verb is open, read, write or close. */
void visit_serve(struct visit *visit, const struct request *request);

/* Makes `answer` a `visited`, and sends it. `body` may be NULL. */
void visit_answer(const struct tether *tether, int64_t serial, struct classad *answer,
                  const struct buffer *body);
