/* splitter.h - finds the events in a log's bytes, however those are cut into pieces.
 *
 * It holds one unfinished event and the latest piece, no more. A zeroed splitter is ready. */
#pragma once

#include "lib/eventlog/parse.h"

enum {
    EVENT_LARGEST_SIZE = 1 << 20
};

struct event_splitter {
    struct buffer bytes;
    size_t start;         /* of the unfinished event or, outside one, of the next line */
    size_t scanned;       /* where the next line starts */
    int64_t lines;        /* before `scanned` */
    int64_t first_line;   /* of the unfinished event; 0 outside one */
    enum event_form form; /* of the unfinished event */
    bool is_skipping;     /* damage was reported, and no event has started since */
    bool is_within_line;  /* the start of the next line was too long to keep */
};

enum event_outcome {
    EVENT_FOUND,
    EVENT_NOT_YET, /* no whole event is left */
    EVENT_SKIPPED, /* something else was passed over, which `error` describes; reading can go on */
    EVENT_FAILED,  /* only from a reader, whose file could not be read */
};

void event_splitter_add(struct event_splitter *splitter, const void *bytes, size_t length);

/* The event's text is valid until the splitter's next call. */
enum event_outcome event_splitter_next(struct event_splitter *splitter, struct event *event,
                                       struct error *error);

/* Leaves it ready for another log. */
void event_splitter_release(struct event_splitter *splitter);
