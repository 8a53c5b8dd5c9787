/* progress.h - showing how far long work has got: its pace, a bar, and a line that has both. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "lib/base/buffer.h"

enum progress_unit {
    PROGRESS_JOBS,
    PROGRESS_BYTES,
};

struct pace_mark {
    int64_t at_ms;
    int64_t done;
};

/* The recent rate of some work. It looks back far enough to see both twenty seconds and twenty
 * steps, so that it suits jobs of a millisecond and of a day. */
struct pace {
    struct pace_mark older;
    struct pace_mark newer;
};

struct pace pace_from(int64_t at_ms, int64_t done);
/* Takes note of how much is done by now. Returns the steps a second, or 0 if that is unknown. */
double pace_update(struct pace *pace, int64_t now_ms, int64_t done);

/* Such as "12/min" or "3.5 MB/s", and "40s" or "2h05m". */
void progress_add_rate(struct buffer *out, double per_second, enum progress_unit unit);
void progress_add_duration(struct buffer *out, double seconds);

/* The values are those of a terminal's escapes. */
enum colour {
    COLOUR_PLAIN = 0,
    COLOUR_BOLD = 1,
    COLOUR_RED = 31,
    COLOUR_GREEN = 32,
    COLOUR_YELLOW = 33,
    COLOUR_BLUE = 34,
    COLOUR_MAGENTA = 35,
    COLOUR_CYAN = 36,
    COLOUR_GREY = 90,
};

struct progress_style {
    bool has_colour;
    bool has_unicode; /* with colour, a bar is then a solid line */
};

void progress_add_coloured(struct buffer *out, struct progress_style style, enum colour colour,
                           const char *text);

struct bar_part {
    int64_t amount;
    char symbol;
    enum colour colour;
};

/* Adds exactly `width` characters. Where there is room, every part above 0 gets at least one. */
void progress_add_bar(struct buffer *out, struct progress_style style, const struct bar_part *parts,
                      size_t count, int width);

/* One line on standard error, which is drawn only on a lively terminal, and only once the work has
 * taken a moment. Set `label` and `unit`, and leave the rest zero. */
struct meter {
    const char *label;
    enum progress_unit unit;
    struct pace pace;
    int64_t next_ms; /* 0 until the first update */
    bool is_shown;
};

#define AUTO_METER __attribute__((cleanup(meter_clear))) struct meter

/* Cheap enough to call at every step. A `total` of 0 is unknown. */
void meter_update(struct meter *meter, int64_t done, int64_t total);
/* Erases the line, so that something else can be printed. A later update draws it again. */
void meter_clear(struct meter *meter);
