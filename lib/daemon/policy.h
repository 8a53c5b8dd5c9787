/* policy.h - what the configuration lets each proven identity do. */
#pragma once

#include "lib/auth/token.h"
#include "lib/daemon/peer.h"
#include "lib/daemon/site.h"

/* The peer on a Unix socket, whose account the kernel has told. */
struct peer *policy_local_peer(const struct site *site, const struct account *account);

/* The name of the account on this host that a token stands for, or NULL. The caller frees it. */
char *policy_token_account(const struct site *site, const struct token *token);
/* The peer that has proved `token`. `account` is the one just named, or NULL. */
struct peer *policy_token_peer(const struct site *site, const struct token *token,
                               const struct account *account);

/* True if that level can be had by FS, for a local caller, or else by a token. */
bool policy_takes_method(const struct site *site, bool is_local, unsigned level);

/* The scope of a token that grants these rights. The caller frees it. */
char *policy_scope(unsigned rights);
unsigned policy_rights_in_scope(const char *scope);

/* Adds the levels that a list names to `*levels`. */
int policy_parse_levels(const char *names, unsigned *levels, struct error *error);
