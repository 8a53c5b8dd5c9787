/* ad_reader.h - reads the ads of a file one by one, in memory that follows the largest ad. */
#pragma once

#include "lib/classad/ad_form.h"
#include "lib/classad/classad.h"

struct ad_reader;

/* "-" is standard input. The caller owns the result; NULL on failure. */
struct ad_reader *ad_reader_open(const char *path, enum ad_form form, struct error *error);
/* Reads a copy of `length` bytes. `name` is for messages. */
struct ad_reader *ad_reader_from_bytes(const char *name, const void *bytes, size_t length,
                                       enum ad_form form);

/* 1, and sets `*ad`, which the caller owns; 0 at the end; -1 with a message that names the file and
 * the line, after which the reader can only be freed. */
int ad_reader_next(struct ad_reader *reader, struct classad **ad, struct error *error);

/* The form given or, once ad_reader_next has been called, the one found. */
enum ad_form ad_reader_form(const struct ad_reader *reader);

void ad_reader_free(struct ad_reader *reader);
DEFINE_AUTO(ad_reader, ad_reader_free)
