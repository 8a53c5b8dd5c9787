/* ad_source.h - the bytes of a file of ads, and a reader for each form. Private to lib/classad. */
#pragma once

#include <stdio.h>

#include "lib/classad/classad.h"

struct ad_source {
    char *name;
    int fd; /* -1 once all that there is has been read */
    struct buffer window;
    size_t offset; /* in the window, of the first byte not yet skipped */
    size_t line;   /* of that byte */
    bool is_in_list;
    /* When the file cannot be read on, it seems to end; this then takes the place of any result. */
    bool has_failed;
    struct error failure;
};

int ad_source_peek_further(struct ad_source *source, size_t ahead);

/* The byte that many ahead, or EOF. */
static inline int ad_source_peek(struct ad_source *source, size_t ahead)
{
    return source->offset + ahead < source->window.length
               ? (unsigned char)source->window.data[source->offset + ahead]
               : ad_source_peek_further(source, ahead);
}

/* What has been peeked at; valid until the next peek. */
static inline const char *ad_source_text(const struct ad_source *source)
{
    return buffer_text(&source->window) + source->offset;
}

void ad_source_skip(struct ad_source *source, size_t length);

/* Puts the file, and the line of the byte that many ahead, before the message. Gives -1. */
int ad_source_blame(const struct ad_source *source, size_t ahead, struct error *error);

/* How far ahead the next line after `ahead` starts, or else the file ends. */
size_t ad_source_past_line(struct ad_source *source, size_t ahead);

/* How far ahead the first byte from `ahead` on is that is no white space or comment. */
size_t ad_source_past_blanks(struct ad_source *source, size_t ahead);

/* For ads between the two `brackets`, which may stand in lists between the two `list_brackets`:
 * skips to the next ad and sets its length. 1, or 0 at the end, or -1. */
int ad_source_find_ad(struct ad_source *source, const char *brackets, const char *list_brackets,
                      size_t *length, struct error *error);

/* Each of these is as ad_reader_next. */
int ad_json_next(struct ad_source *source, struct classad **ad, struct error *error);

struct ad_xml;

/* Makes `*state` at the first call. */
int ad_xml_next(struct ad_xml **state, struct ad_source *source, struct classad **ad,
                struct error *error);
void ad_xml_free(struct ad_xml *xml);
