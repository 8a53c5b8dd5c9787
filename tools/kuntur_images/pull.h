/* pull.h - fetching an image into the host's cache. */
#pragma once

#include "lib/classad/classad.h"

/* Sets Folder in `answer`. */
int pull_image(const char *apptainer, const char *cache, const char *name, struct classad *answer,
               struct error *error);
