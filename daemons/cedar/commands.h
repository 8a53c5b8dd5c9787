/* commands.h - HTCondor's commands: which of them are served, by whom and for whom. */
#pragma once

#include "lib/daemon/peer.h"
#include "lib/wire/service.h"

enum cedar_task {
    TASK_QUERY_ADS,
    TASK_QUERY_ACCOUNTS,
    TASK_QUERY_JOBS,
    TASK_QUERY_HISTORY,
    TASK_ACT,
    TASK_RESCHEDULE,
    TASK_MANAGE_QUEUE,
    TASK_SPOOL,
    TASK_RETRIEVE,
    TASK_COUNT,
};

struct cedar_command {
    int number;
    const char *name;

    enum service service; /* SERVICE_COUNT if none serves it */
    /* Checked before a process is started. Each request that follows is checked again. */
    unsigned access;
    enum cedar_task task;
    const char *ad_type; /* of a query; NULL if its request says */
};

/* Fails, naming the command, unless that daemon serves it. */
const struct cedar_command *cedar_command_find(enum service service, int64_t number,
                                               struct error *error);

/* Its name, or else its number. The caller frees it. */
char *cedar_command_name(int64_t number);
