/* schedule.h - when a job with deferral_time or cron_* is to start. Pure, but for the time zone. */
#pragma once

#include "lib/classad/classad.h"

bool schedule_is_cron(const struct classad *job);

/* The first whole minute after `now_s`, in local time, that the job's Cron fields allow; or -1. */
int64_t schedule_next_cron_time(const struct classad *job, int64_t now_s, struct error *error);

/* True while it is too soon to give the job a slot, in which it would wait for its DeferralTime. */
bool schedule_is_early(const struct classad *job, int64_t now_s);
