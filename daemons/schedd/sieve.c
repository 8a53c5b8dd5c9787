#include "daemons/schedd/sieve.h"

#include <string.h>

#include "lib/classad/codec.h"
#include "lib/classad/references.h"

enum {
    MOST_HOLES = 100 /* past this, decoding all is quicker than choosing */
};

struct sieve_hole {
    char *name;
    size_t length;
    struct expr *followed; /* the last formula of that name whose references were added */
};

static bool passes(const struct sieve *sieve, const char *name, size_t length)
{
    ARRAY_FOREACH(hole, &sieve->holes) {
        if (hole->length == length && strncasecmp(hole->name, name, length) == 0) {
            return true;
        }
    }
    return false;
}

bool sieve_passes(const struct sieve *sieve, const char *name)
{
    return sieve->is_open || passes(sieve, name, strlen(name));
}

void sieve_add_name(struct sieve *sieve, const char *name)
{
    if (!sieve_passes(sieve, name)) {
        ARRAY_PUSH(&sieve->holes, (struct sieve_hole){ xstrdup(name), strlen(name), NULL });
        /* The name would be encoded in quotes. */
        sieve->is_open = sieve->holes.count > MOST_HOLES || !classad_is_plain_name(name);
    }
}

void sieve_add_expr(struct sieve *sieve, const struct expr *expr)
{
    AUTO_REFERENCES read = REFERENCES_EMPTY;

    if (expr == NULL) {
        return;
    }
    references_add_expr(&read, expr, NULL);
    sieve->is_open |= read.is_open;
    MAP_FOREACH(name, &read.own) {
        sieve_add_name(sieve, map_key(name));
    }
    /* Some functions evaluate an expression with the two ads the other way round. */
    MAP_FOREACH(name, &read.target) {
        sieve_add_name(sieve, map_key(name));
    }
}

void sieve_release(struct sieve *sieve)
{
    ARRAY_FOREACH(hole, &sieve->holes) {
        free(hole->name);
        expr_unref(hole->followed);
    }
    ARRAY_RELEASE(&sieve->holes);
    buffer_release(&sieve->passed);
}

/* A text that is cut short stays so. */
static const char *sift(struct sieve *sieve, const char *line)
{
    buffer_truncate(&sieve->passed, 0);
    for (const char *end; (end = strchr(line, '\n')) != NULL; line = end + 1) {
        const char *equals = memchr(line, '=', end - line);

        if (line == end || passes(sieve, line, (equals ?: end) - line)) {
            buffer_add(&sieve->passed, line, end + 1 - line);
        }
    }
    return buffer_text(&sieve->passed);
}

struct classad *sieve_decode(struct sieve *sieve, const char *text, struct error *error)
{
    const char *passed = sieve->is_open ? text : sift(sieve, text);

    return classad_decode(&passed, passed + strlen(passed), error);
}

bool sieve_widen(struct sieve *sieve, const struct classad *ad)
{
    const size_t count = sieve->holes.count;

    if (sieve->is_open) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        struct sieve_hole *hole = &sieve->holes.items[i];
        const struct expr *expr = classad_lookup(ad, hole->name);
        struct value constant;

        if (expr != NULL && expr != hole->followed && !expr_is_literal(expr, &constant)) {
            expr_unref(hole->followed);
            hole->followed = expr_ref(expr);
            sieve_add_expr(sieve, expr);
        }
    }
    return sieve->is_open || sieve->holes.count > count;
}

struct classad *sieve_job(struct sieve *sieve, const struct job *job)
{
    struct classad *ad = NULL;
    struct error impossible;

    do {
        classad_unref(ad);
        ad = job->ad ? classad_ref(job->ad) : sieve_decode(sieve, job->packed, &impossible);
        ASSERT(ad != NULL);
        classad_set_parent(ad, job->cluster->ad);
    } while (sieve_widen(sieve, ad));
    return ad;
}
