/* map_files.h - the maps that the configuration gives to userMap(). */
#pragma once

#include "lib/classad/user_map.h"
#include "lib/config/config.h"

/* Reads all that SUBSYSTEM_CLASSAD_USER_MAP_NAMES lists, or fails at the first mistake. */
struct user_maps *map_files_read(struct config *config, const char *subsystem, struct error *error);
