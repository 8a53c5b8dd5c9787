/* listing.h - fetches the jobs of a queue and prints them, between a title and the totals. */
#pragma once

#include "lib/report/analysis.h"
#include "tools/condor_q/settings.h"

enum listing_style {
    LIST_JOBS,
    LIST_BATCHES,
    LIST_TOTALS,
    LIST_ANALYSES,
};

struct listing {
    struct settings *settings;
    struct config *config; /* NULL until it is needed */
    enum listing_style style;
    bool is_mine_only;
    struct slot_pool slots;
    size_t queues_shown;
};

/* Chooses the style, and readies the report and any slots. */
int listing_start(struct listing *listing, struct settings *settings, struct error *error);

int listing_show_file(struct listing *listing, struct error *error);
/* With `is_one_of_many`, a queue with nothing in it is passed over. */
int listing_show_schedd(struct listing *listing, const struct destination *schedd,
                        bool is_one_of_many, struct error *error);

void listing_release(struct listing *listing);
