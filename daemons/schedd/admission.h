/* admission.h - the one check that every ad passes on its way into the queue.
 *
 * Who owns a job comes from the connection, and what has happened to it from the schedd. A
 * submitter can set neither, in any letter case. */
#pragma once

#include "daemons/schedd/queue.h"
#include "lib/config/config.h"

/* Fails if AssignAccountingGroup is in use, but a later line has undone a part of it. */
int admission_check_config(struct config *config, struct error *error);

int admission_check_size(size_t encoded_bytes, struct error *error);

/* Checks the cluster's new ad, and adds what the schedd says. */
int admit_cluster(const struct cluster *cluster, const char *schedd_name, int64_t now_ms,
                  struct error *error);

/* Checks a job's own attributes, and makes the cluster's ad its parent. */
int admit_job(const struct cluster *cluster, struct classad *ad, struct error *error);

/* Checks the attributes that are to be set in queued jobs. */
int admit_edit(const struct classad *changes, struct error *error);
/* The same, for those that the site has closed. */
int admit_edit_at_site(struct config *config, const struct classad *changes, bool is_super_user,
                       struct error *error);
int admit_edited_size(const struct classad *ad, const struct classad *changes, struct error *error);
