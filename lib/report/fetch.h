/* fetch.h - where a command gets ads: from a file, or from a daemon. */
#pragma once

#include "lib/base/options.h"
#include "lib/classad/ad_form.h"
#include "lib/client/client.h"

struct ad_file {
    const char *path; /* NULL if none was named; "-" is standard input */
    enum ad_form form;
};

/* Sets a `struct ad_file`, from an option such as -ads:json FILE. */
option_fn option_set_ad_file;

int ad_file_read(const struct ad_file *file, client_ad_fn *each, void *context,
                 struct error *error);

/* Connects, and runs one query as client_query does. `*config` is loaded if it is still NULL, so
 * that a command which reads only files needs no configuration; the caller frees it. */
int ad_query(struct config **config, const struct destination *destination, struct classad *request,
             client_ad_fn *each, void *context, struct classad **summary, struct error *error);

/* Loads `*config` if it is still NULL. */
int config_require(struct config **config, struct error *error);

/* An array that owns a reference to each of its ads. */
struct ad_list {
    ARRAY_FIELDS(struct classad *);
};

#define AUTO_AD_LIST __attribute__((cleanup(ad_list_release))) struct ad_list

/* Its context is a `struct ad_list`. */
client_ad_fn ad_list_take;
void ad_list_release(struct ad_list *list);
