#include "daemons/starter/surroundings.h"

#include <errno.h>
#include <pwd.h>
#include <string.h>
#include <unistd.h>

#include "daemons/starter/sandbox.h"
#include "lib/base/file.h"
#include "lib/classad/evaluate.h"
#include "lib/job/arguments.h"
#include "lib/job/chirp.h"
#include "lib/job/credential.h"
#include "lib/job/environment.h"
#include "lib/job/job_id.h"

static const char *const scratch_names[] = { "TMPDIR", "TMP", "TEMP", "APPTAINER_CACHEDIR",
                                             "SINGULARITY_CACHEDIR" };

static void set(struct map *variables, const char *name, const char *value)
{
    free(map_put(variables, name, xstrdup(value)));
}

static void set_entries(struct map *variables, const struct strings *entries)
{
    ARRAY_FOREACH(entry, entries) {
        char *value = *entry;
        const char *name = strsep(&value, "=");

        set(variables, name, value ? value : "");
    }
}

/* A process serves one user, and asks the account database once. */
const char *surroundings_home(void)
{
    static char *home;
    const struct passwd *entry = home ? NULL : getpwuid(getuid());

    if (entry != NULL) {
        home = xstrdup(entry->pw_dir);
    }
    return home;
}

static int set_defaults(struct map *variables, struct config *config, const struct classad *job,
                        const struct classad *slot, struct error *error)
{
    const char *site_wide = config_text(config, "STARTER_JOB_ENVIRONMENT");
    AUTO_FREE char *cpus = xasprintf("%lld", (long long)classad_integer(slot, "Cpus", 1));
    AUTO_STRINGS thread_counts = { 0 };
    AUTO_STRINGS entries = { 0 };

    if (site_wide != NULL && environment_from_submit(site_wide, &entries, error) < 0) {
        error->number = EAGAIN; /* another machine may do better */
        return error_prefix(error, "%s: STARTER_JOB_ENVIRONMENT",
                            config_source(config, "STARTER_JOB_ENVIRONMENT"));
    }
    /* For libraries that would otherwise start a thread for every core of the machine. */
    if (!job_is_local(job)) {
        config_list(config, "STARTER_NUM_THREADS_ENV_VARS", &thread_counts);
    }
    ARRAY_FOREACH(name, &thread_counts) {
        set(variables, *name, cpus);
    }
    for (size_t i = 0; i < COUNT_OF(scratch_names); i++) {
        set(variables, scratch_names[i], classad_string(slot, "CondorScratchDir", ""));
    }
    if (config_boolean(config, "STARTER_SETS_HOME_ENV") && surroundings_home() != NULL) {
        set(variables, "HOME", surroundings_home());
    }
    set_entries(variables, &entries);
    return 0;
}

static void set_facts(struct map *variables, const struct classad *slot, const char *scratch,
                      const char *folder)
{
    const char *slot_name = classad_string(slot, "Name", "");
    AUTO_FREE char *short_name = xstrndup(slot_name, strcspn(slot_name, "@"));
    AUTO_FREE char *job_ad = path_join(scratch, JOB_AD_FILE);
    AUTO_FREE char *machine_ad = path_join(scratch, MACHINE_AD_FILE);
    AUTO_FREE char *chirp_config = path_join(scratch, CHIRP_CONFIG_FILE);

    set(variables, "_CONDOR_SCRATCH_DIR", scratch);
    set(variables, "_CONDOR_CHIRP_CONFIG", chirp_config);
    set(variables, "_CONDOR_JOB_AD", job_ad);
    set(variables, "_CONDOR_MACHINE_AD", machine_ad);
    set(variables, "_CONDOR_JOB_IWD", folder);
    set(variables, "_CONDOR_SLOT", short_name);
    set(variables, "BATCH_SYSTEM", "HTCondor"); /* what programs test for */
}

/* A scheduler job gets no more, since it may hand its environment on to the jobs that it submits.
 */
static void set_bare_facts(struct map *variables, const struct classad *job, const char *scratch)
{
    AUTO_FREE char *id = xasprintf("%d.%d", job_id_of(job).cluster, job_id_of(job).proc);
    AUTO_FREE char *job_ad = path_join(scratch, JOB_AD_FILE);

    set(variables, "CONDOR_ID", id);
    set(variables, "_CONDOR_JOB_AD", job_ad);
}

const char *surroundings_wrapper(const struct site *site, const struct classad *job)
{
    return job_is_local(job) ? NULL : config_text(site->config, "USER_JOB_WRAPPER");
}

int surroundings_environment(const struct site *site, const struct classad *job,
                             const struct classad *slot, const char *folder,
                             struct strings *entries, struct error *error)
{
    const char *scratch = classad_string(slot, "CondorScratchDir", "");
    const bool is_bare = classad_integer(job, "JobUniverse", 0) == JOB_UNIVERSE_SCHEDULER;
    AUTO_STRINGS own = { 0 };
    AUTO_STRINGS assigned = { 0 };
    AUTO_MAP variables = { 0 };

    if (environment_from_ad(job, &own, error) < 0 ||
        arguments_split(classad_string(slot, "AssignedEnvironment", ""), &assigned, error) < 0 ||
        (!is_bare && set_defaults(&variables, site->config, job, slot, error) < 0)) {
        return -1;
    }
    if (job_is_local(job)) {
        credential_variables_in_place(
            job, config_text(site->config, "SEC_CREDENTIAL_DIRECTORY_OAUTH"), &assigned);
    } else {
        credential_variables(job, scratch, &assigned);
    }
    set_entries(&variables, &own);
    set_entries(&variables, &assigned);
    if (surroundings_wrapper(site, job) != NULL) {
        AUTO_FREE char *path = path_join(scratch, WRAPPER_ERROR_FILE);

        set(&variables, WRAPPER_ERROR_VARIABLE, path);
    }
    if (is_bare) {
        set_bare_facts(&variables, job, scratch);
    } else {
        set_facts(&variables, slot, scratch, folder);
    }
    MAP_FOREACH(variable, &variables) {
        AUTO_FREE char *value = map_value(variable);

        ARRAY_PUSH(entries, xasprintf("%s=%s", map_key(variable), value));
    }
    return 0;
}
