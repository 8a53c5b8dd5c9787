/* locals.h - which scheduler and local jobs may start: they need no slot, only the schedd's
 * consent.
 *
 * Each user's jobs of either universe wait in a line, by priority and then by id, and the lines
 * take turns. A job that is refused for a reason of its own steps aside, and is tried again later.
 */
#pragma once

#include "daemons/schedd/schedd.h"

struct locals *locals_new(struct schedd *schedd);
/* Reads the knobs again. */
void locals_configure(struct locals *locals);

/* Puts a job of either universe in its line, or takes it out. */
void locals_place(struct locals *locals, struct job *job, bool is_waiting);

/* Why an idle job cannot start now, or NULL. */
const char *locals_refusal(const struct locals *locals, const struct job *job);

/* The ad that stands in for a slot's. */
const struct classad *locals_host(const struct locals *locals);

void locals_note_start(struct locals *locals, struct job *job);
void locals_note_end(struct locals *locals, const struct job *job);

/* For a schedd that is stopping. */
void locals_vacate_all(struct locals *locals, bool is_graceful);
bool locals_are_running(const struct locals *locals);
