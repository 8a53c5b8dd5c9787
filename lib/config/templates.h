/* templates.h - what `use CATEGORY : NAME` stands for. lib/macro/use.c describes their parameters.
 */
#pragma once

#include "lib/base/error.h"

struct config_template {
    const char *category;
    const char *name;
    const char *text;
};

extern const struct config_template config_templates[];
extern const size_t config_template_count;

/* With no `name`, the first of the category. The error suggests what may have been meant. */
const struct config_template *config_template_find(const char *category, const char *name,
                                                   struct error *error);
