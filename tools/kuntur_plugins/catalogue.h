/* catalogue.h - which plug-in serves which method: the job's own, or else the last of the site's
 * that claims it. A plug-in is asked about itself only when that is needed. */
#pragma once

#include "lib/base/array.h"
#include "lib/classad/classad.h"

struct plugin {
    char *path;
    bool is_jobs;
    struct strings methods;
    struct classad *description; /* its answer to -classad; NULL until it is asked */
};

struct catalogue {
    ARRAY(struct plugin) plugins; /* later ones win */
    int64_t query_s;
    struct buffer troubles; /* why some did not answer */
};

/* Fills a zeroed catalogue. */
int catalogue_read(struct catalogue *catalogue, const struct classad *order, struct error *error);

/* NULL if none serves that URL. */
const struct plugin *catalogue_find(struct catalogue *catalogue, const char *url,
                                    struct error *error);

/* Sets what a slot's ad says of the site's plug-ins. */
void catalogue_survey(struct catalogue *catalogue, struct classad *attributes);

void catalogue_release(struct catalogue *catalogue);
