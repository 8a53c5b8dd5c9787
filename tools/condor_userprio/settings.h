/* settings.h - what condor_userprio's command line asks for. */
#pragma once

#include "lib/report/fetch.h"
#include "lib/report/report.h"

/* Sets of the columns of the table of priorities. */
enum detail {
    DETAIL_MOST = 1 << 0,
    DETAIL_PRIORITY = 1 << 1,
    DETAIL_USAGE = 1 << 2,
    DETAIL_QUOTAS = 1 << 3,
    DETAIL_SURPLUS = 1 << 4,
    DETAIL_ALL = (1 << 5) - 1,
};

struct settings {
    struct report report;
    const char *negotiator;
    const char *action; /* the option that chose something other than the priorities, or NULL */

    struct classad *edit; /* the request */
    char *edit_done;      /* what to say after it */
    const char *import_path;
    const char *claims_of;
    bool wants_limits;

    bool wants_usage_report;
    bool wants_csv;
    const char *keys;
    const char *first_month;
    const char *last_month;

    struct strings names;
    unsigned details;
    bool wants_all_users;
    int64_t active_from_s; /* 0 for a day ago */
    bool is_flat;
    bool has_groups_first;
    bool rolls_up;
};

/* Fills zeroed settings. */
int settings_parse(struct settings *settings, char **argv, struct error *error);
void settings_release(struct settings *settings);
