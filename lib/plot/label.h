/* label.h - numbers as people read them, and anybody's text as something that can be drawn. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/job/job_id.h"

/* Returned by value, so that `label_of_x(...).text` lasts to the end of its statement. */
struct label {
    char text[64];
};

struct label label_of_job(struct job_id id);                  /* 7.3, or 7 */
struct label label_of_count(size_t count);                    /* 12,000 */
struct label label_of_things(size_t count, const char *noun); /* 1 job, 2 jobs */
struct label label_of_duration(int64_t duration_ms); /* 4.2 s, 6 min 12 s; a dash if negative */
struct label label_of_date(int64_t time_ms);         /* local, with its zone */
struct label label_of_memory(double mib);            /* 512 MB, 1.5 GB */

/* Adds `text` as well-formed UTF-8 with nothing in it that steers a terminal or turns a line
 * round: each byte of such a character is written as \x1b is. What is wider than `most_columns` is
 * cut, and ends in dots. Returns the columns that it takes. */
size_t label_add_text(struct buffer *out, const char *text, size_t most_columns);

/* The same as a string, which the caller frees. */
NEVER_NULL char *label_cut(const char *text, size_t most_columns);
size_t label_columns(const char *text, size_t most_columns);
