/* pattern.h - regular expressions over names, in Perl's syntax. */
#pragma once

#include <stdbool.h>

#include "lib/base/error.h"

struct pattern;

/* The caller owns the result. */
struct pattern *pattern_new(const char *text, bool ignores_case, struct error *error);

void pattern_free(struct pattern *pattern);
DEFINE_AUTO(pattern, pattern_free)

/* True if it matches anywhere in `name`. */
bool pattern_matches(const struct pattern *pattern, const char *name);
