/* submit_rules.h - the site's SUBMIT_REQUIREMENT_* expressions, which every new job has to satisfy.
 */
#pragma once

#include "lib/classad/classad.h"
#include "lib/daemon/site.h"

struct submit_rules;

struct submit_rules *submit_rules_read(const struct site *site, struct error *error);
void submit_rules_free(struct submit_rules *rules);

/* Fails with the reason of the first that the job breaks. One that only warns sets `*warning`,
 * which the caller frees, if that is still NULL. */
int submit_rules_check(const struct submit_rules *rules, const struct classad *schedd,
                       const struct classad *job, char **warning, struct error *error);
