/* user_map.h - the tables in which userMap() looks names up.
 *
 * A rule has a method, which is nearly always "*", a name or a pattern, and a result. The first
 * rule that fits wins. */
#pragma once

#include "lib/base/error.h"

enum {
    USER_MAP_RULE_LIMIT = 1000000,
    USER_MAP_PATTERN_LIMIT = 10000,
};

struct user_map;
struct user_maps;

struct user_maps *user_maps_new(void);
void user_maps_free(struct user_maps *maps);
DEFINE_AUTO(user_maps, user_maps_free)

/* The map of that name, in any case, which begins empty and belongs to `maps`. */
struct user_map *user_maps_open(struct user_maps *maps, const char *name);

/* Adds the rule on a line of a map file, unless that is blank or a comment. */
int user_map_add_line(struct user_map *map, const char *line, struct error *error);

/* Makes these the maps of every evaluation in the process, and takes ownership. Accepts NULL. */
void user_maps_install(struct user_maps *maps);
