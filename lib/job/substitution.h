/* substitution.h - the parts of a job that only its match can fill in. */
#pragma once

#include "lib/classad/classad.h"

/* A new ad whose parent is `job`, with these replaced in every string:
 *
 *   $$(Name)          the slot's attribute, which is also recorded as MATCH_Name
 *   $$(Name:default)  the same, or the default if the slot lacks it
 *   $$([expression])  its value, with the job as MY and the slot as TARGET
 *   $$(DOLLARDOLLAR)  $$
 *
 * Fails if one has no value. What is filled in is not searched again. */
struct classad *job_substitute(const struct classad *job, const struct classad *slot,
                               struct error *error);

/* For a shadow, which does not trust the slot. It also fails for a value that would let the slot
 * choose which of the owner's files are read or written. */
struct classad *job_substitute_warily(const struct classad *job, const struct classad *slot,
                                      struct error *error);

/* False if no ad that is encoded in these bytes has anything to fill in. */
bool substitution_may_be_in(const char *bytes, size_t length);

/* For text that only looks like a reference: what substitution turns back into `text`. The caller
 * frees it. */
NEVER_NULL char *substitution_escape(const char *text);
