/* frame.h - a board as lines of text. */
#pragma once

#include "lib/base/terminal.h"
#include "tools/condor_watch_q/board.h"

struct layout {
    struct progress_style style;
    struct terminal_size size; /* with 0 rows, every row is shown */
    bool is_confined;          /* to the size's columns, so that names may be cut */
    const char *hint;          /* for the last line; may be NULL */
    const char *trouble;       /* why the figures may be old, or NULL */
};

void frame_write(struct board *board, const struct layout *layout, struct buffer *out);

/* Such as "2026-12-30 14:05:09". */
void frame_add_time(struct buffer *out);
