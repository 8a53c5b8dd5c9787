/* run_figures.h - what a run's usage and suspensions do to its job's ad. Part of life.c's machine.
 */
#pragma once

#include "daemons/schedd/life.h"

/* For a job that has just been given a slot. */
void figures_begin_run(struct classad *job, int64_t now_s);
/* Just before that, keeps why the job has waited. The negotiator's `verdict` may be NULL. */
void figures_note_wait(struct classad *job, const struct classad *verdict, int64_t now_s);

/* Takes the figures of a report or a result (lib/job/usage.h). */
void figures_book(struct classad *job, const struct classad *usage);

/* True if the report has a peak of memory that the job's log should hear of. */
bool figures_have_new_peak(const struct classad *job, const struct classad *usage);

/* Adds the job's use of each resource to an event's details. */
void figures_describe(const struct classad *job, struct classad *event);

/* That many seconds of the run, weighted as its slot is. */
double figures_slot_time(const struct classad *job, double seconds);

/* For a run that was cut short, and whose job is to run again. */
void figures_count_vacate(struct classad *job);

/* Drops what is true only while a run lasts. */
void figures_end_run(struct classad *job);

/* Notes to the millisecond when a run was matched, started or ended. */
void figures_note_time(struct classad *job, enum happening_kind kind, int64_t now_ms);

void figures_begin_suspension(struct classad *job, int64_t now_s);
void figures_end_suspension(struct classad *job, int64_t now_s);
