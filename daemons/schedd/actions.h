/* actions.h - answering condor_rm, condor_hold, condor_qedit and their kin.
 *
 * Each walks the selected jobs in slices, checks for each that it is the caller's, and replies with
 * counts once the last change is committed. */
#pragma once

#include "daemons/schedd/schedd.h"

command_fn handle_remove_jobs;
command_fn handle_hold_jobs;
command_fn handle_release_jobs;
command_fn handle_vacate_jobs;
command_fn handle_suspend_jobs;
command_fn handle_continue_jobs;
command_fn handle_edit_jobs;
command_fn handle_shift_priority;

/* For a job that is about to leave. If it was removed, this removes those of its owner's jobs that
 * its OtherJobRemoveRequirements names, and runs `then`. False if there is nothing (more) to do. */
bool actions_remove_dependents(struct schedd *schedd, struct job *job, struct sequel then);
