/* arguments.h - a job's command line, in HTCondor's two syntaxes.
 *
 * Plain (the old syntax, attribute Args): blanks separate words and nothing else is special.
 * Quoted (the new syntax, attribute Arguments): single quotes hold blanks, and '' inside them is a
 * single quote. A submit file marks the quoted syntax with double quotes around the whole value,
 * and writes a double quote as "" there and as \" in the plain syntax.
 *
 * Functions that fill `words` add to it, and add nothing if they fail. */
#pragma once

#include "lib/base/array.h"
#include "lib/classad/classad.h"

/* From Arguments or else Args, without argv[0]. */
int arguments_from_ad(const struct classad *job, struct strings *words, struct error *error);

/* Reads the value of a submit command, in either syntax. */
int arguments_from_submit(const char *value, struct strings *words, struct error *error);

/* True if the value of a submit command is in the quoted syntax. */
bool arguments_are_quoted(const char *value);

/* Reads the quoted syntax as an ad holds it. */
int arguments_split(const char *text, struct strings *words, struct error *error);
