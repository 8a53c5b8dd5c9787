#include "daemons/starter/surroundings.h"

#include <string.h>

#include "daemons/starter/sandbox.h"
#include "lib/base/file.h"
#include "lib/classad/evaluate.h"
#include "lib/job/environment.h"
#include "lib/job/job_id.h"

/* Libraries that would otherwise start a thread for every core of the machine. */
static const char *const thread_count_names[] = {
    "CUBACORES",
    "GOMAXPROCS",
    "JULIA_NUM_THREADS",
    "MKL_NUM_THREADS",
    "NUMEXPR_NUM_THREADS",
    "OMP_NUM_THREADS",
    "OMP_THREAD_LIMIT",
    "OPENBLAS_NUM_THREADS",
    "PYTHON_CPU_COUNT",
    "ROOT_MAX_THREADS",
    "TF_LOOP_PARALLEL_ITERATIONS",
    "TF_NUM_THREADS",
};

static const char *const temporary_folder_names[] = { "TMPDIR", "TMP", "TEMP" };

static void set(struct map *variables, const char *name, const char *value)
{
    free(map_put(variables, name, xstrdup(value)));
}

static void set_defaults(struct map *variables, const struct classad *job,
                         const struct classad *slot, const char *scratch)
{
    AUTO_FREE char *cpus = xasprintf("%lld", (long long)classad_integer(slot, "Cpus", 1));

    for (size_t i = 0; i < COUNT_OF(thread_count_names) && !job_is_local(job); i++) {
        set(variables, thread_count_names[i], cpus);
    }
    for (size_t i = 0; i < COUNT_OF(temporary_folder_names); i++) {
        set(variables, temporary_folder_names[i], scratch);
    }
}

static void set_facts(struct map *variables, const struct classad *slot, const char *scratch,
                      const char *folder)
{
    const char *slot_name = classad_string(slot, "Name", "");
    AUTO_FREE char *short_name = xstrndup(slot_name, strcspn(slot_name, "@"));
    AUTO_FREE char *job_ad = path_join(scratch, JOB_AD_FILE);
    AUTO_FREE char *machine_ad = path_join(scratch, MACHINE_AD_FILE);

    set(variables, "_CONDOR_SCRATCH_DIR", scratch);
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

int surroundings_environment(const struct classad *job, const struct classad *slot,
                             const char *folder, struct strings *entries, struct error *error)
{
    const char *scratch = classad_string(slot, "CondorScratchDir", "");
    const bool is_bare = classad_integer(job, "JobUniverse", 0) == JOB_UNIVERSE_SCHEDULER;
    AUTO_STRINGS own = { 0 };
    AUTO_MAP variables = { 0 };

    if (environment_from_ad(job, &own, error) < 0) {
        return -1;
    }
    if (!is_bare) {
        set_defaults(&variables, job, slot, scratch);
    }
    ARRAY_FOREACH(entry, &own) {
        char *value = *entry;
        const char *name = strsep(&value, "=");

        set(&variables, name, value ? value : "");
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
