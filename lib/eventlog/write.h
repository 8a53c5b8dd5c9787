/* write.h - the pieces of an event's text, by the table in layout.c. Private to lib/eventlog. */
#pragma once

#include "lib/eventlog/layout.h"
#include "lib/eventlog/style.h"

enum {
    /* Of the attributes that an event lists, those that would go past this are left out. */
    EVENT_ATTRIBUTES_BYTES = 32 * 1024
};

/* The text, cut if it is too long. The caller frees it. */
NEVER_NULL char *event_text_to_show(const char *text);

/* Those with plain names, as many as fit. The caller owns the result. */
struct classad *event_attributes_to_show(const struct classad *ad);

void event_write_time(int64_t time_ms, const struct event_style *style, struct buffer *out);
void event_write_heading(const struct event_heading *heading, const struct event_style *style,
                         struct buffer *out);

/* Without its newline. */
void event_write_line(const struct event_line *line, const struct classad *details,
                      struct buffer *out);

/* All that follows the heading. */
void event_write_body(int kind, const struct classad *details, struct buffer *out);
