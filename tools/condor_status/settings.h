/* settings.h - what condor_status's command line asks for. */
#pragma once

#include "lib/report/fetch.h"
#include "lib/report/report.h"
#include "tools/condor_status/views.h"

struct settings {
    struct report report;
    struct ad_file file;
    const struct view *view;
    const char *type; /* a MyType; NULL for all */
    struct strings names;
    bool wants_available;
    bool wants_compact;
    bool wants_absent;
    bool wants_only_totals;
};

/* Fills zeroed settings, with every restriction but `type` folded into the report's constraint. */
int settings_parse(struct settings *settings, char **argv, struct error *error);
void settings_release(struct settings *settings);
