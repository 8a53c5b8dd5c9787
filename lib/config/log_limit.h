/* log_limit.h - when a daemon's log is rotated: at a size, or at an age. */
#pragma once

#include "lib/config/config.h"

struct log_limit {
    int64_t amount; /* bytes or seconds; 0 for never */
    bool is_time;
};

/* Reads bytes as any integer knob, or a number with a unit such as "10 Mb" or "1 Day". */
int log_limit_parse(const char *text, struct log_limit *limit, struct error *error);

/* The limit of that subsystem's log. */
struct log_limit log_limit_of(struct config *config, const char *subsystem);
