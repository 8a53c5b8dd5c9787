/* out.h - DAG.dagman.out, whose lines other programs read. Each starts with the time. */
#pragma once

#include <stdint.h>

#include "lib/base/error.h"

/* Until this has succeeded, lines go to standard error. */
int out_open(const char *path, struct error *error);
void out_set_verbosity(int64_t level);

/* For the story of the run, which a verbosity below 2 leaves out. */
void out_tell(const char *format, ...) PRINTF_LIKE(1, 2);
/* For errors and totals. */
void out_say(const char *format, ...) PRINTF_LIKE(1, 2);
void out_warn(const char *message);
void out_error(const struct error *error);

void out_flush(void);

/* As its lines show times. */
struct out_time {
    char text[32];
};

struct out_time out_time(int64_t time_s);
