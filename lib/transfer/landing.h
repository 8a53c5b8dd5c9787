/* landing.h - where received files are put, so that each appears whole or not at all.
 *
 * Files are written as hidden drafts. Only the commit, which syncs them first, gives them their
 * names and makes their folders. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "lib/base/error.h"

/* Links are followed in the part of a path that the job named, and never in the sender's. */
struct place {
    char *anchor;
    char *rest; /* beneath the anchor; empty for the anchor itself */
};

#define AUTO_PLACE __attribute__((cleanup(place_release))) struct place

void place_release(struct place *place);

struct landing;

/* `drafts_name` names the folders of drafts, and replaces any that an earlier attempt left. If it
 * is NULL, files are written under their names at once and are not synced: that is for a sandbox.
 *
 * `is_first_attempt` may be true for only one landing of that name, ever. Its first few drafts then
 * lie loose, with a number after the name, and most jobs need no folder. */
struct landing *landing_new(const char *drafts_name, bool is_first_attempt);

/* Removes the drafts that were not committed. */
void landing_free(struct landing *landing);
DEFINE_AUTO(landing, landing_free)

int landing_add_folder(struct landing *landing, const struct place *place, mode_t mode,
                       struct error *error);

/* Returns a descriptor for the caller to fill and close. */
int landing_add_file(struct landing *landing, const struct place *place, mode_t mode,
                     struct error *error);

/* Only for a landing with no drafts. */
int landing_add_link(struct landing *landing, const struct place *place, const char *text,
                     struct error *error);

int landing_commit(struct landing *landing, struct error *error);
