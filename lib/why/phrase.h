/* phrase.h - numbers and lists as people say them. Private to lib/why. */
#pragma once

#include "lib/base/buffer.h"
#include "lib/base/map.h"
#include "lib/why/answer.h"

/* Returned by value, so `phrase_time(90).text` lasts until the end of its statement. */
struct phrase {
    char text[64];
};

struct phrase phrase_time(double seconds);                  /* 18 min */
struct phrase phrase_size(double bytes);                    /* 1.5 GB, in powers of 1024 */
struct phrase phrase_percent(double part, double whole);    /* 67% */
struct phrase phrase_count(double count, const char *noun); /* 1 core, 3 cores */
struct phrase phrase_often(double count);                   /* once, 3 times */
struct phrase phrase_id(struct job_id id);                  /* 12.0, or 12 */

#define KIB 1024.0
#define MIB (1024 * KIB)

/* Amounts by name. A zeroed one is empty. */
struct tally {
    struct map amounts;
};

#define AUTO_TALLY __attribute__((cleanup(tally_release))) struct tally

void tally_add(struct tally *tally, const char *name, double amount);
double tally_of(const struct tally *tally, const char *name);
/* NULL if it is empty. */
const char *tally_largest(const struct tally *tally);
/* The largest few, as "a (5), b (2) and 7 others"; a lone name has no amount. The caller frees it.
 */
char *tally_list(const struct tally *tally);
void tally_release(struct tally *tally);

/* Adds `text` as one word of a shell's command line. */
void add_shell_word(struct buffer *out, const char *text);
