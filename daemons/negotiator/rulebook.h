/* rulebook.h - the site's settings for matchmaking, as plain values. */
#pragma once

#include "lib/daemon/site.h"

struct group_rule {
    char *name;
    double quota; /* a weight or, if it is dynamic, a fraction */
    bool is_dynamic;
    bool accepts_surplus;
    double factor; /* of its members' priorities; 0 for the usual one */
};

/* Any expression may be NULL. */
struct rulebook {
    double halflife_s;
    double usual_factor;
    double nice_factor;
    double remote_factor;
    char *nice_group;   /* may be NULL */
    char *local_domain; /* NULL if every user is local */

    ARRAY(struct group_rule) groups; /* a parent comes before its subgroups */
    bool allows_oversubscription;
    struct map capacities; /* of double, by the name of the knob; NAN for one that is no number */

    struct expr *pre_rank; /* without it, the slot's own Rank stands in */
    struct expr *post_rank;

    bool considers_preemption;
    struct expr *preemption_requirements;
    struct expr *preemption_rank;

    bool makes_reservations;
    double reserved_fraction;
    struct expr *run_limit;
};

/* Fills a zeroed rulebook, which has to be released even after a failure. */
int rulebook_read(struct rulebook *rules, const struct site *site, struct error *error);
void rulebook_release(struct rulebook *rules);

/* Of the concurrency limit with that name; INFINITY if it has none. */
double rulebook_capacity(const struct rulebook *rules, const char *limit);
