/* submit.h - taking jobs in.
 *
 * A submit is a transaction. Its jobs are stored slice by slice, unseen, and one small commit of
 * their clusters makes them all real. Their submit events follow in slices, and then the reply. */
#pragma once

#include "daemons/schedd/schedd.h"

command_fn handle_submit_begin;
command_fn handle_submit_jobs;
/* Says whether a commit whose reply was lost took place. If not, it never will. */
command_fn handle_submit_confirm;

/* Undoes a submit that has not been committed. Accepts NULL. */
void submission_abort(struct submission *submission);

/* Stores how far cluster ids may have been given out: a block ahead, or exactly when stopping. */
void submit_reserve_ids(struct schedd *schedd);
