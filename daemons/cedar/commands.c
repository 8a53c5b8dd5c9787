#include "daemons/cedar/commands.h"

#include <inttypes.h>

#define ADS(type) SERVICE_COLLECTOR, ACCESS_READ, TASK_QUERY_ADS, type
#define JOBS(level, task) SERVICE_SCHEDD, level, task, NULL
#define NOT_SERVED SERVICE_COUNT, 0, TASK_COUNT, NULL

static const struct cedar_command commands[] = {
    { 5, "QUERY_STARTD_ADS", ADS(NULL) },
    { 6, "QUERY_SCHEDD_ADS", ADS("Scheduler") },
    { 7, "QUERY_MASTER_ADS", ADS("DaemonMaster") },
    { 12, "QUERY_SUBMITTOR_ADS", ADS("Submitter") },
    { 20, "QUERY_COLLECTOR_ADS", ADS("Collector") },
    { 48, "QUERY_ANY_ADS", ADS(NULL) },
    { 50, "QUERY_NEGOTIATOR_ADS", ADS("Negotiator") },
    { 53, "QUERY_MULTIPLE_ADS", ADS(NULL) },
    { 74, "QUERY_GENERIC_ADS", ADS(NULL) },
    { 78, "QUERY_ACCOUNTING_ADS", SERVICE_COLLECTOR, ACCESS_READ, TASK_QUERY_ACCOUNTS, NULL },
    { 421, "RESCHEDULE", JOBS(ACCESS_WRITE, TASK_RESCHEDULE) },
    { 478, "ACT_ON_JOBS", JOBS(ACCESS_WRITE, TASK_ACT) },
    { 488, "SPOOL_JOB_FILES_WITH_PERMS", JOBS(ACCESS_WRITE, TASK_SPOOL) },
    { 489, "TRANSFER_DATA_WITH_PERMS", JOBS(ACCESS_WRITE, TASK_RETRIEVE) },
    { 515, "QUERY_SCHEDD_HISTORY", JOBS(ACCESS_READ, TASK_QUERY_HISTORY) },
    { 516, "QUERY_JOB_ADS", JOBS(ACCESS_READ, TASK_QUERY_JOBS) },
    { 519, "QUERY_JOB_ADS_WITH_AUTH", JOBS(ACCESS_READ, TASK_QUERY_JOBS) },
    { 1112, "QMGMT_WRITE_CMD", JOBS(ACCESS_WRITE, TASK_MANAGE_QUEUE) },

    /* What HTCondor's tools and daemons are most likely to ask for besides. */
    { 0, "UPDATE_STARTD_AD", NOT_SERVED },
    { 1, "UPDATE_SCHEDD_AD", NOT_SERVED },
    { 2, "UPDATE_MASTER_AD", NOT_SERVED },
    { 10, "QUERY_STARTD_PVT_ADS", NOT_SERVED },
    { 11, "UPDATE_SUBMITTOR_AD", NOT_SERVED },
    { 13, "INVALIDATE_STARTD_ADS", NOT_SERVED },
    { 43, "QUERY_LICENSE_ADS", NOT_SERVED },
    { 46, "QUERY_STORAGE_ADS", NOT_SERVED },
    { 54, "QUERY_MULTIPLE_PVT_ADS", NOT_SERVED },
    { 56, "QUERY_HAD_ADS", NOT_SERVED },
    { 58, "UPDATE_AD_GENERIC", NOT_SERVED },
    { 60, "UPDATE_STARTD_AD_WITH_ACK", NOT_SERVED },
    { 71, "QUERY_GRID_ADS", NOT_SERVED },
    { 429, "GET_HISTORY", NOT_SERVED },
    { 447, "VACATE_ALL_CLAIMS", NOT_SERVED },
    { 449, "SET_PRIORITY", NOT_SERVED },
    { 451, "GET_PRIORITY", NOT_SERVED },
    { 453, "RESTART", NOT_SERVED },
    { 454, "DAEMONS_OFF", NOT_SERVED },
    { 455, "DAEMONS_ON", NOT_SERVED },
    { 457, "CONFIG_VAL", NOT_SERVED },
    { 458, "RESET_USAGE", NOT_SERVED },
    { 459, "SET_PRIORITYFACTOR", NOT_SERVED },
    { 463, "GET_RESLIST", NOT_SERVED },
    { 467, "DAEMON_OFF", NOT_SERVED },
    { 469, "DAEMON_ON", NOT_SERVED },
    { 479, "STORE_CRED", NOT_SERVED },
    { 487, "UPDATE_GSI_CRED", NOT_SERVED },
    { 499, "DELEGATE_GSI_CRED_SCHEDD", NOT_SERVED },
    { 509, "GET_JOB_CONNECT_INFO", NOT_SERVED },
    { 512, "DRAIN_JOBS", NOT_SERVED },
    { 513, "CANCEL_DRAIN_JOBS", NOT_SERVED },
    { 514, "GET_PRIORITY_ROLLUP", NOT_SERVED },
    { 521, "REASSIGN_SLOT", NOT_SERVED },
    { 526, "EXPORT_JOBS", NOT_SERVED },
    { 527, "IMPORT_EXPORTED_JOB_RESULTS", NOT_SERVED },
    { 528, "UNEXPORT_JOBS", NOT_SERVED },
    { 540, "QUERY_USERREC_ADS", NOT_SERVED },
    { 541, "ENABLE_USERREC", NOT_SERVED },
    { 542, "DISABLE_USERREC", NOT_SERVED },
    { 543, "EDIT_USERREC", NOT_SERVED },
    { 1111, "QMGMT_READ_CMD", NOT_SERVED },
    { 60002, "DC_CONFIG_PERSIST", NOT_SERVED },
    { 60003, "DC_CONFIG_RUNTIME", NOT_SERVED },
    { 60005, "DC_OFF_GRACEFUL", NOT_SERVED },
    { 60006, "DC_OFF_FAST", NOT_SERVED },
    { 60007, "DC_CONFIG_VAL", NOT_SERVED },
    { 60010, "DC_AUTHENTICATE", NOT_SERVED },
    { 60011, "DC_NOP", NOT_SERVED },
    { 60012, "DC_RECONFIG_FULL", NOT_SERVED },
    { 60013, "DC_FETCH_LOG", NOT_SERVED },
    { 60040, "DC_SEC_QUERY", NOT_SERVED },
    { 60046, "DC_GET_SESSION_TOKEN", NOT_SERVED },
    { 60047, "DC_START_TOKEN_REQUEST", NOT_SERVED },
};

static const struct cedar_command *row_of(int64_t number)
{
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (commands[i].number == number) {
            return &commands[i];
        }
    }
    return NULL;
}

char *cedar_command_name(int64_t number)
{
    const struct cedar_command *command = row_of(number);

    return command ? xstrdup(command->name) : xasprintf("number %" PRId64, number);
}

const struct cedar_command *cedar_command_find(enum service service, int64_t number,
                                               struct error *error)
{
    const struct cedar_command *command = row_of(number);

    if (command != NULL && command->service == service) {
        return command;
    }

    AUTO_FREE char *name = cedar_command_name(number);

    error_set(error, "Kuntur's %s does not serve HTCondor's command %s; use Kuntur's own tools",
              service_names[service].name, name);
    return NULL;
}
