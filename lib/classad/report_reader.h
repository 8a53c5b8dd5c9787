/* report_reader.h - what a site's programs print for the startd: lines of NAME = EXPRESSION.
 *
 * A line that begins with a dash ends an ad, and may give it a tag: "- TAG update:true". The text
 * may come in pieces of any size. */
#pragma once

#include "lib/classad/classad.h"

enum {
    REPORT_LIMIT_BYTES = 1024 * 1024 /* for one ad */
};

/* Sets the attribute that one line gives, with `prefix` before its name. A blank line or a comment
 * sets nothing. The line may be changed. */
int report_take_line(struct classad *ad, const char *prefix, char *line, struct error *error);

/* Fill in the first four fields, and zero the others. */
struct report_reader {
    const char *prefix;
    /* `tag` is "" if there is none. The ad is borrowed. */
    void (*take_ad)(const char *tag, struct classad *ad, void *context);
    /* A line has been passed over. Only the first in each ad is told. */
    void (*complain)(const struct error *why, void *context);
    void *context;

    struct buffer line;
    struct classad *ad;
    size_t ad_bytes;
    bool has_complained;
};

void report_reader_feed(struct report_reader *reader, const char *bytes, size_t length);

/* The text has ended, and with it its last ad, unless that is to be dropped. The reader is then
 * empty, and can take another. */
void report_reader_end(struct report_reader *reader, bool drops_last_ad);
