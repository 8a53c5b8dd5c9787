/* pattern.h - regular expressions that spend the evaluation's steps. Private to lib/classad. */
#pragma once

#include "lib/base/error.h"
#include "lib/classad/value.h"

struct pattern;

/* Options are letters, in either case. */
bool pattern_has_option(const char *options, char letter);

/* NULL if the text is no valid pattern. The options i, m, s and x count here. The result is valid
 * until the next call, so nothing may be evaluated while it is in use. */
struct pattern *pattern_compile(const char *text, const char *options);

/* One that lasts, and costs no evaluation any steps. The caller owns it. */
struct pattern *pattern_new(const char *text, const char *options, struct error *error);
void pattern_free(struct pattern *pattern);

/* True, false, or `error` past a limit. */
struct value pattern_matches(struct pattern *pattern, const char *subject);

struct replacing {
    bool keeps_rest; /* what lies around the matches is part of the result */
    bool repeats;    /* for every match, not only the first */
};

/* `replacement` for a match, with \0 to \9 standing for its groups. */
struct value pattern_replace(struct pattern *pattern, const char *subject, const char *replacement,
                             struct replacing how);
