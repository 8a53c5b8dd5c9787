/* sieve.h - decoding no more of a job than a query reads.
 *
 * A sieve lets some attributes through. It is widened by whatever their formulas turn out to read,
 * so after the first few jobs one try is enough. */
#pragma once

#include "daemons/schedd/queue.h"

/* A zeroed sieve lets nothing through. */
struct sieve {
    ARRAY(struct sieve_hole) holes;
    bool is_open; /* it lets everything through */
    struct buffer passed;
};

void sieve_add_name(struct sieve *sieve, const char *name);
/* Adds what the expression, which may be NULL, reads. */
void sieve_add_expr(struct sieve *sieve, const struct expr *expr);
bool sieve_passes(const struct sieve *sieve, const char *name);
void sieve_release(struct sieve *sieve);

/* A new ad, with those attributes of the encoded one that pass. */
struct classad *sieve_decode(struct sieve *sieve, const char *text, struct error *error);
/* True if the ad's formulas read more than has passed: it then has to be decoded again, and so has
 * its parent. */
bool sieve_widen(struct sieve *sieve, const struct classad *ad);

/* An ad in which all that has been added has the value that it has in the job, which may be packed
 * and then stays so. The caller owns a reference. */
struct classad *sieve_job(struct sieve *sieve, const struct job *job);
