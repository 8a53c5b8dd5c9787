/* environment.h - a job's environment variables, in HTCondor's two syntaxes.
 *
 * Plain (the old syntax, attribute Env): semicolons separate entries. Quoted (the new syntax,
 * attribute Environment): each entry is a word, as in arguments.h.
 *
 * These functions add NAME=value entries, and nothing if they fail. Afterwards each name appears
 * once in `entries`, at its first place and with its last value. */
#pragma once

#include "lib/base/array.h"
#include "lib/classad/classad.h"

/* From Environment or else Env. */
int environment_from_ad(const struct classad *job, struct strings *entries, struct error *error);

/* Reads the value of a submit command, in either syntax. An entry that is only a $$() reference is
 * kept, since the match will fill it in. */
int environment_from_submit(const char *value, struct strings *entries, struct error *error);
