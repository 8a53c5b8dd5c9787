/* tasks.h - what an interpreter can do, one function for each kind of command. */
#pragma once

#include "daemons/cedar/session.h"

task_fn serve_ads, serve_accounts, serve_jobs, serve_history; /* queries.c */
task_fn serve_action, serve_reschedule;                       /* actions.c */
task_fn serve_queue_calls;                                    /* calls.c */
task_fn serve_spooling;                                       /* upload.c */
task_fn serve_retrieval;                                      /* download.c */

/* The one for the session's command, and then sends what is left. */
task_fn serve;
