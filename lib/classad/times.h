/* times.h - absolute and relative times as text. Private to lib/classad. */
#pragma once

#include <time.h>

#include "lib/classad/value.h"

enum {
    SECONDS_PER_MINUTE = 60,
    SECONDS_PER_HOUR = 60 * 60,
    SECONDS_PER_DAY = 24 * 60 * 60,
};

/* Each of these gives a time, or `error`. */
struct value times_local(int64_t seconds);
struct value times_in_zone(int64_t seconds, int64_t zone_s);
/* 2024-02-29T12:30:00-05:00, with any separators; the zone and the last fields may be left out. */
struct value times_parse_absolute(const char *text);
/* -1+02:03:04.5 or 1d 2h 3m 4.5s; fields may be left out. */
struct value times_parse_relative(const char *text);

/* An absolute time as the calendar and clocks of its zone show it. False if out of their range. */
bool times_split(struct value instant, struct tm *fields);

void times_print(struct value time, struct buffer *out);
