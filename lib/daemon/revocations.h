/* revocations.h - the tokens that an administrator has taken back.
 *
 * The list only grows. The collector's is the pool's; every other daemon that checks tokens is sent
 * it and keeps a copy, so that it holds while the manager is down. As text, on disk and on the
 * wire, it has a line "TIME CLAIM VALUE" for the tokens issued up to TIME with that value of that
 * claim.
 */
#pragma once

#include "lib/auth/token.h"
#include "lib/base/buffer.h"

struct revocations;

/* Reads the list from its file, if that exists. The result lasts as long as the process. */
struct revocations *revocations_open(const char *path, struct error *error);

/* `claim` is "jti", "sub" or "host". */
int revocations_add(struct revocations *list, const char *claim, const char *value, int64_t until_s,
                    struct error *error);

/* Adds another list's text. Gives the number of entries that were news, or -1. */
int revocations_merge(struct revocations *list, const char *text, struct error *error);
void revocations_print(const struct revocations *list, struct buffer *text);

/* Writes the file, off the loop. `done` gets NULL once it is durable. */
typedef void revocations_done_fn(const struct error *failure, void *context);
void revocations_save(struct revocations *list, revocations_done_fn *done, void *context);

bool revocations_cover(const struct revocations *list, const struct token *token);
/* Whether a token of that time, with that value of that claim, is revoked. */
bool revocations_reach(const struct revocations *list, const char *claim, const char *value,
                       int64_t issued_s);
