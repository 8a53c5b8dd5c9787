/* tally.h - a count of events since the startd's start, and in the last twenty minutes. */
#pragma once

#include "lib/classad/classad.h"

enum {
    RECENT_MINUTES = 20
};

/* A zeroed one has counted nothing. */
struct tally {
    int64_t total;
    struct {
        int64_t minute; /* of the steady clock */
        int64_t count;
    } recent[RECENT_MINUTES];
};

void tally_count(struct tally *tally, int64_t now_ms);

/* Sets NAME and RecentNAME. */
void tally_show(const struct tally *tally, const char *name, int64_t now_ms, struct classad *ad);
