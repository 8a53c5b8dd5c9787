/* doctor.h - an examination of this host, and the checks that make it up. None changes anything. */
#pragma once

#include "lib/daemon/site.h"

enum verdict {
    VERDICT_GOOD,
    VERDICT_WARNING, /* the pool works, but less well */
    VERDICT_ERROR,
    VERDICT_COUNT,
};

struct doctor {
    struct site site;
    const char *topic;
    size_t counts[VERDICT_COUNT];
    bool is_master_running;
};

/* Prints a finding under the present topic and, unless it is NULL, its remedy. */
void doctor_say(struct doctor *doctor, enum verdict verdict, const char *remedy, const char *format,
                ...) PRINTF_LIKE(4, 5);

/* One that says nothing has found nothing wrong. */
typedef void check_fn(struct doctor *doctor);

/* files.c */
check_fn check_folders;
check_fn check_secrets;
check_fn check_accounts;

/* daemons.c: the others rely on the first. */
check_fn check_daemons;
check_fn check_port;
check_fn check_manager;
check_fn check_clock;
check_fn check_cgroups;
