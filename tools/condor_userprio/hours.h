/* hours.h - the report of CPU and GPU hours. */
#pragma once

#include "tools/condor_userprio/settings.h"

/* Checks the settings' keys, and narrows their constraint to their months. */
int hours_prepare(struct settings *settings, struct error *error);
/* Replaces the negotiator's rows by their sums for those keys, in order. */
void hours_sum(const struct settings *settings, struct ad_list *ads);

void hours_add_columns(struct settings *settings);
void hours_print_csv(const struct settings *settings, const struct ad_list *ads);
