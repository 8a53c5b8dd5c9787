/* peeker.h - reads a running job's files for condor_tail. */
#pragma once

#include "daemons/starter/tether.h"

struct peeker;

struct peeker *peeker_new(struct tether *tether);

/* `job` is the ad that is launched, of which it keeps a reference. */
void peeker_open(struct peeker *peeker, struct classad *job);
void peeker_close(struct peeker *peeker);

/* The job has exited. Those who follow its files get a moment to read them to the end. */
void peeker_finish(struct peeker *peeker);
bool peeker_is_settled(const struct peeker *peeker);

void peeker_serve(struct peeker *peeker, const struct request *request);
