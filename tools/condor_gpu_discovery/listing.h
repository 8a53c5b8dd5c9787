/* listing.h - what condor_gpu_discovery prints, which the startd and sites' scripts read. */
#pragma once

#include "tools/condor_gpu_discovery/gpu.h"

enum naming {
    NAMING_SHORT_UUID,
    NAMING_UUID,
    NAMING_INDEX,
};

struct listing {
    const char *tag;    /* GPUs */
    const char *prefix; /* CUDA */
    enum naming naming;
    int64_t repeats;
    bool divides_memory;
    bool is_packed;
    bool is_flat;  /* no nested ads */
    bool is_mixed; /* nothing counts as common to all */
    bool is_config;
    bool omits_detected;
    ARRAY(int64_t) chosen; /* the indexes to show; none stands for all */
};

void listing_print(const struct listing *listing, const struct gpus *gpus);

/* One ad with a nested ad for each, and then a dash. */
void listing_print_samples(const struct gpus *gpus);
