/* survey.h - finding out, by trying, which containers this host can run. */
#pragma once

#include "lib/classad/classad.h"

struct survey_order {
    const char *cache;
    const char *apptainer; /* names, between blanks or commas, of which the first found is tried */
    const char *bubblewrap;
    const char *pid_namespaces; /* auto, true or false */
};

/* Sets the attributes of a slot that docs/containers.md lists. */
void survey_runtimes(const struct survey_order *order, struct classad *answer);
