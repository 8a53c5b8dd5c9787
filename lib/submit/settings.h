/* settings.h - tells which of a description's macros are commands or custom attributes. */
#pragma once

#include "lib/submit/draft.h"

struct settings {
    struct map site_commands;          /* rows made from EXTENDED_SUBMIT_COMMANDS, by name */
    const struct map_entry *last_seen; /* in the macro table */
};

/* Learns the site's own commands from the draft's grant, and the defaults from its configuration.
 */
int settings_start(struct settings *settings, struct draft *draft, struct error *error);

/* For a new queue statement: adds the settings defined since the last, and has all read afresh. */
void settings_refresh(struct settings *settings, struct draft *draft);

/* Warns of commands that come after the last queue statement. */
void settings_warn_of_late(struct settings *settings, struct draft *draft);

/* Offers the name of every command, the site's too. */
void settings_suggest(const struct settings *settings, struct suggestion *suggestion);

void settings_release(struct settings *settings);
