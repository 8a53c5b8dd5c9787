#include "tools/kuntur_images/survey.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/runtime.h"
#include "lib/daemon/usher_protocol.h"
#include "tools/kuntur_images/cache.h"
#include "tools/kuntur_images/run.h"

enum {
    VERSION_BYTES = 200
};

static char *find_program(const char *list)
{
    AUTO_STRINGS names = { 0 };
    AUTO_STRINGS folders = { 0 };

    text_split(list, LIST_SEPARATORS, &names);
    text_split(getenv("PATH") ?: "/usr/bin", ":", &folders);
    ARRAY_FOREACH(name, &names) {
        ARRAY_FOREACH(folder, &folders) {
            AUTO_FREE char *path = path_join(*folder, *name);

            if (*path == '/' && access(path, X_OK) == 0) {
                return TAKE(path);
            }
        }
    }
    return NULL;
}

static int try_plan(struct container_plan *plan, const char *folder, struct error *error)
{
    AUTO_STRINGS words = { 0 };

    return runtime_command(plan, USHER_AS_TEST, &words, error) < 0
               ? -1
               : run_runtime(&words, folder, USHER_TEST_STATUS, -1, error);
}

/* The most confined container is tried first, so that one trial is usually enough. */
static int try_runtime(struct container_plan *plan, const char *pid_namespaces, const char *folder,
                       struct classad *answer, struct error *error)
{
    const bool is_chosen = !text_equal_nocase(pid_namespaces, "auto");
    int result = error_set(error, "SINGULARITY_USE_PID_NAMESPACES is not auto, true or false");

    for (int waived = 0; waived < 4 && result < 0; waived++) {
        plan->has_no_network = (waived & 1) == 0;
        plan->has_own_pids = (waived & 2) == 0;
        if (!is_chosen ||
            text_equal_nocase(pid_namespaces, plan->has_own_pids ? "true" : "false")) {
            result = try_plan(plan, folder, error);
        }
    }
    if (result == 0) {
        classad_set_boolean(answer, "HasContainer", true);
        classad_set_boolean(answer, "HasSandboxImage", true);
        classad_set_boolean(answer, "HasContainerWithoutNetwork", plan->has_no_network);
        classad_set_boolean(answer, "HasSingularityPIDNamespaces", plan->has_own_pids);
        classad_set_string(answer, "ContainerRuntime", plan->runtime);
    }
    return result;
}

static void add_version(const char *apptainer, const char *folder, struct classad *answer)
{
    AUTO_CLOSE int fd = memfd_create("version", MFD_CLOEXEC);
    AUTO_STRINGS words = { 0 };
    char version[VERSION_BYTES] = "";
    struct error ignored;

    strings_add(&words, apptainer);
    strings_add(&words, "--version");
    if (run_runtime(&words, folder, 0, fd, &ignored) == 0 &&
        pread(fd, version, sizeof(version) - 1, 0) > 0) {
        classad_set_string(answer, "SingularityVersion", text_trim(version));
    }
}

/* To mount one takes FUSE, or a set-uid Apptainer. */
static int try_sif(struct container_plan *plan, const char *folder, struct classad *answer,
                   struct error *error)
{
    AUTO_FREE char *sif = path_join(folder, "trial.sif");
    const char *const build[] = { "build", sif, plan->image, NULL };

    if (run_apptainer(plan->runtime, folder, build, error) < 0) {
        return -1;
    }
    plan->image = sif;

    const bool mounts = try_plan(plan, folder, error) == 0;

    plan->image = NULL;
    if (!mounts && unpack_sif(plan->runtime, sif, folder, error) < 0) {
        return -1;
    }
    classad_set_boolean(answer, "HasSIF", true);
    classad_set_boolean(answer, "MountsSIF", mounts);
    return 0;
}

static int try_apptainer(const char *apptainer, const struct survey_order *order,
                         struct classad *answer, struct error *error)
{
    static const char *const folders[] = { "dev", "etc", "proc", "sys", "tmp" };
    AUTO_DRAFT_FOLDER work = { .fd = -1 };

    if (draft_folder_make(&work, order->cache, error) < 0) {
        return -1;
    }

    AUTO_FREE char *image = path_join(work.path, "trial");
    AUTO_CONTAINER_PLAN plan = { .runtime = apptainer, .image = image, .home = "/" };

    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        AUTO_FREE char *path = path_join(image, folders[i]);

        if (file_make_folders(path, 0755, error) < 0) {
            return -1;
        }
    }
    if (try_runtime(&plan, order->pid_namespaces, work.path, answer, error) < 0) {
        return -1;
    }
    classad_set_boolean(answer, "HasSingularity", true);
    classad_set_boolean(answer, "HasDockerURL", true);
    classad_set_boolean(answer, "HasDocker", true);
    add_version(apptainer, work.path, answer);
    return try_sif(&plan, work.path, answer, error) < 0 ? error_prefix(error, "with a SIF file")
                                                        : 0;
}

static void note_trouble(struct buffer *troubles, const char *runtime, const char *why)
{
    buffer_printf(troubles, "%s%s: %s", troubles->length > 0 ? "; " : "", runtime, why);
}

void survey_runtimes(const struct survey_order *order, struct classad *answer)
{
    static const char *const abilities[] = { "HasContainer", "HasSandboxImage", "HasSingularity",
                                             "HasSIF",       "HasDockerURL",    "HasDocker" };
    AUTO_FREE char *apptainer = find_program(order->apptainer);
    AUTO_FREE char *bubblewrap = find_program(order->bubblewrap);
    AUTO_CONTAINER_PLAN plan = { .runtime = bubblewrap,
                                 .is_bubblewrap = true,
                                 .shared_memory_bytes = 1 << 20 };
    AUTO_BUFFER troubles = { 0 };
    struct error error;

    for (size_t i = 0; i < COUNT_OF(abilities); i++) {
        classad_set_boolean(answer, abilities[i], false);
    }
    if (apptainer == NULL || try_apptainer(apptainer, order, answer, &error) < 0) {
        note_trouble(&troubles, "Apptainer",
                     apptainer ? error.message : "not found (the knob SINGULARITY)");
    }
    if (!classad_boolean(answer, "HasContainer", false) &&
        (bubblewrap == NULL ||
         try_runtime(&plan, order->pid_namespaces, "/", answer, &error) < 0)) {
        note_trouble(&troubles, "bubblewrap",
                     bubblewrap ? error.message : "not found (the knob BUBBLEWRAP)");
    }
    if (troubles.length > 0) {
        classad_set_string(answer, "ContainerTrouble", troubles.data);
    }
}
