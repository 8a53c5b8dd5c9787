/* ad_writer.h - writes ads as HTCondor's commands do for -long, -long:new, -json and -xml. */
#pragma once

#include "lib/classad/ad_form.h"
#include "lib/classad/classad.h"

/* A row of ads. Set the first fields and leave `count` at zero. */
struct ad_writer {
    enum ad_form form;
    char *const *names; /* if there are any, only these attributes are written */
    size_t name_count;
    size_t count; /* of ads written so far */
};

/* Adds an ad, its attributes sorted by name, after whatever opens the row or parts it from the ad
 * before. The long form leaves out an ad with nothing to show. `out` may be emptied between
 * calls. */
void ad_writer_add(struct ad_writer *writer, const struct classad *ad, struct buffer *out);

/* Adds whatever closes the row. A row of no ads is nothing at all, but for XML's empty document. */
void ad_writer_finish(const struct ad_writer *writer, struct buffer *out);

/* Adds the sorted `Name = expression` lines of one ad, and no blank line. Whatever its strings
 * hold, each attribute takes exactly one line. */
void classad_print_long(const struct classad *ad, struct buffer *out);

/* Adds one ad as XML or JSON, and a newline, with nothing of a row around it. */
void classad_print_alone(const struct classad *ad, enum ad_form form, struct buffer *out);
