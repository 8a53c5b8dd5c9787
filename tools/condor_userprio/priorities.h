/* priorities.h - the table of submitters and groups, laid out as HTCondor's is. */
#pragma once

#include "tools/condor_userprio/settings.h"

/* Puts the negotiator's accounting ads in the order that the settings ask for, and drops those that
 * are not active. */
void priorities_arrange(const struct settings *settings, struct ad_list *ads);
void priorities_print(const struct settings *settings, const struct ad_list *ads);
