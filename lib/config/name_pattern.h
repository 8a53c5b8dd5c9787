/* name_pattern.h - regular expressions over names, in Perl's syntax. */
#pragma once

#include <stdbool.h>

#include "lib/base/error.h"

struct name_pattern;

/* The caller owns the result. */
struct name_pattern *name_pattern_new(const char *text, bool ignores_case, struct error *error);

void name_pattern_free(struct name_pattern *pattern);
DEFINE_AUTO(name_pattern, name_pattern_free)

/* True if it matches anywhere in `name`. */
bool name_pattern_matches(const struct name_pattern *pattern, const char *name);
