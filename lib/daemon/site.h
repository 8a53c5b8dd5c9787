/* site.h - what every daemon first learns about its host: the configuration, and whose pool it is.
 */
#pragma once

#include "lib/base/account.h"
#include "lib/classad/expr.h"
#include "lib/config/config.h"

struct site {
    struct config *config;
    /* A personal pool runs as whoever started it, and serves that user alone. A system pool is
     * started by root, and serves everyone. */
    bool is_personal;
    struct account account; /* what the daemons run as: that user, or condor */
};

/* The result lasts as long as the process. */
int site_load(struct site *site, const char *subsystem, struct error *error);

/* Reads the configuration again, in place. A failure leaves the old one in force. */
int site_reload(struct site *site, struct error *error);

/* A knob that has to have a value; it ends the process if it has none. */
const char *site_text(const struct site *site, const char *knob);

/* A knob that is an expression, for the caller to own; NULL if it is unset. */
struct expr *site_formula(const struct site *site, const char *knob);

/* Adds SLOT_ACCOUNTS, and those that HTCondor's knobs name for single slots. */
void site_slot_accounts(const struct site *site, struct strings *names);

/* Fails for a slot account, which one user after another has, and so can own nothing. */
int site_check_person(const struct site *site, const char *account, struct error *error);

/* Fails, saying why, unless jobs may run as that account here. */
int site_check_job_owner(const struct site *site, const struct account *owner, struct error *error);
