/* job_edit.h - what condor_qedit and condor_prio share: one request for all the jobs they name. */
#pragma once

#include "lib/base/array.h"
#include "lib/base/options.h"
#include "lib/client/client.h"

/* A zeroed one names nothing. */
struct job_edit {
    struct strings jobs;        /* ids and owners: any of them */
    struct strings constraints; /* all of them */
    bool wants_all;
    struct destination schedd;
};

/* -name and -pool, for settings that are a `struct destination`. */
extern const struct option_row schedd_options[];

/* Adds the jobs to the request and sends it, with `changes` for a body unless that is NULL. Returns
 * how many jobs were changed, and fails if none was. */
int64_t job_edit_send(const struct job_edit *edit, struct classad *request,
                      const struct classad *changes, struct error *error);
