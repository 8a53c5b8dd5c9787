/* reload.h - reading the configuration again, for a program that goes on running. */
#pragma once

#include "lib/config/config.h"

/* What the sources of `running` say now, read with the same rights. Knobs that only a restart can
 * change keep their values, and each of those that was edited adds a line to `warnings`. So does
 * every warning of config_check, and its first error fails the call. */
struct config *config_reread(struct config *running, struct strings *warnings, struct error *error);

/* Makes `running` say what `successor` does, and frees that. What config_text and config_source
 * have returned stays valid. */
void config_replace(struct config *running, struct config *successor);

/* True for a knob that only a restart changes. */
bool config_is_settled_at_start(const char *name);
