#include "daemons/starter/container.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemons/starter/container_view.h"
#include "daemons/starter/surroundings.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/base/words.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/usher_call.h"
#include "lib/job/arguments.h"
#include "lib/job/visit.h"
#include "lib/wire/local.h"

#define PROGRAM_INSIDE "/.kuntur/program"

/* The job as it is inside. */
struct interior {
    const struct site *site;
    const struct classad *job;
    const struct classad *slot;
    const char *scratch;
    const char *folder; /* on the host */
    const char *moved;  /* the one of those two that the container has at `target` */
    const char *target;
    struct container_plan plan;
    char *home;
    char *spare;
    struct strings arguments;
    struct strings environment;
};

static void interior_release(struct interior *inside)
{
    container_plan_release(&inside->plan);
    free(inside->home);
    free(inside->spare);
    strings_release(&inside->arguments);
    strings_release(&inside->environment);
}

bool container_is_wanted(const struct classad *slot)
{
    return classad_lookup(slot, "ContainerImagePath") != NULL;
}

char *container_folder(const struct classad *slot)
{
    return path_join(classad_string(slot, "CondorScratchDir", ""), CONTAINER_FOLDER);
}

char *container_door(const struct classad *slot)
{
    return path_join(classad_string(slot, "CondorScratchDir", ""), CONTAINER_DOOR);
}

char *container_knob(const struct site *site, const char *knob, const struct classad *job,
                     const struct classad *slot)
{
    const char *text = config_text(site->config, knob);
    struct error ignored;

    if (text == NULL) {
        return NULL;
    }

    AUTO(expr) *formula = *text == '-' ? NULL : expr_parse(text, SYNTAX_OLD, &ignored);
    const struct value value = formula ? expr_evaluate(formula, slot, job) : value_string(text);

    return value.type == VALUE_STRING && *value.string != '\0' ? xstrdup(value.string) : NULL;
}

/* Each mention of the moved folder gets its name inside. The caller frees the result. */
static char *translate(const struct interior *inside, const char *text)
{
    const size_t length = strlen(inside->moved);
    struct buffer out = { 0 };

    for (const char *at = text; *at != '\0';) {
        if ((at == text || strchr("=: ", at[-1]) != NULL) &&
            strncmp(at, inside->moved, length) == 0 && strchr("/: ", at[length]) != NULL) {
            buffer_add_text(&out, inside->target);
            at += length;
        } else {
            buffer_add_char(&out, *at++);
        }
    }
    return buffer_take(&out);
}

static int bind_own_folders(struct interior *inside, struct error *error)
{
    const struct classad *job = inside->job;

    inside->scratch = classad_string(inside->slot, "CondorScratchDir", "");
    inside->folder = classad_string(job, "RemoteIwd", classad_string(job, "Iwd", "/"));
    inside->moved = path_within(inside->folder, inside->scratch) ? inside->scratch : inside->folder;
    inside->target = config_text(inside->site->config, "SINGULARITY_TARGET_DIR")
                         ?: classad_string(job, "ContainerTargetDir", inside->moved);
    if (inside->target[0] != '/' || inside->target[strspn(inside->target, "/")] == '\0') {
        return error_set(error, "a container cannot have the job's folder at \"%s\"",
                         inside->target);
    }
    inside->home = translate(inside, inside->scratch);
    container_plan_bind(&inside->plan, inside->moved, inside->target, false);
    container_plan_bind(&inside->plan, inside->scratch, inside->home, false);
    return 0;
}

/* A name that was left as it was typed is the image's, unless the job's folder has it. A program
 * elsewhere on a shared file system is the image's too, if that has one of the same path. */
static void add_program(struct interior *inside, bool is_first)
{
    const char *command = classad_string(inside->job, "Cmd", "");
    AUTO_FREE char *path = path_join(inside->folder, command);
    const bool is_here = access(path, F_OK) == 0;
    const bool is_seen = path_within(path, inside->moved) || path_within(path, inside->scratch);

    ARRAY_PUSH(&inside->arguments,
               is_here || *command == '/' ? translate(inside, path) : xstrdup(command));
    if (is_first && is_here && !is_seen &&
        classad_boolean(inside->job, "TransferExecutable", true)) {
        inside->spare = path_join(PROGRAM_INSIDE, basename(path));
        container_plan_bind(&inside->plan, path, inside->spare, true);
    }
}

/* Docker puts the entry point before any command. Apptainer runs it only for want of one. */
static int plan_command(struct interior *inside, const struct strings *given, struct error *error)
{
    const struct classad *job = inside->job;
    const bool has_program = *classad_string(job, "Cmd", "") != '\0';
    const char *entrypoint = classad_string(inside->slot, "ImageEntrypoint", NULL);
    const bool keeps_entrypoint =
        !has_program || (classad_lookup(job, "DockerImage") != NULL &&
                         !classad_boolean(job, "DockerOverrideEntrypoint", false));

    if (classad_boolean(job, "AwaitsVisitor", false)) {
        strings_add(&inside->arguments, USHER_INSIDE);
        strings_add(&inside->arguments, USHER_AS_HOST);
        ARRAY_PUSH(&inside->arguments, path_join(inside->home, VISITORS_FILE));
        return 0;
    }
    if (keeps_entrypoint) {
        (void)words_split(entrypoint ?: "/.singularity.d/runscript", &inside->arguments);
    }
    if (has_program) {
        add_program(inside, inside->arguments.count == 0);
    } else if (given->count == 0) {
        (void)words_split(classad_string(inside->slot, "ImageCmd", ""), &inside->arguments);
    }
    ARRAY_FOREACH(argument, given) {
        strings_add(&inside->arguments, *argument);
    }
    if (inside->arguments.count == 0) {
        return error_set(error, "the image has no ENTRYPOINT or CMD, and the job no executable");
    }
    return 0;
}

/* The usher lets a later entry override an earlier one. */
static void plan_environment(struct interior *inside, const struct strings *given)
{
    const char *libraries = NULL;
    const char *home = NULL;

    (void)words_split(classad_string(inside->slot, "ImageEnv", ""), &inside->environment);
    ARRAY_FOREACH(entry, given) {
        ARRAY_PUSH(&inside->environment, translate(inside, *entry));
    }
    ARRAY_FOREACH(entry, &inside->environment) {
        libraries = text_after(*entry, "LD_LIBRARY_PATH=") ?: libraries;
    }
    ARRAY_FOREACH(entry, given) {
        home = text_after(*entry, "HOME=") ?: home;
    }
    if (inside->plan.has_gpus) {
        ARRAY_PUSH(&inside->environment, xasprintf("LD_LIBRARY_PATH=%s%s" DRIVER_FOLDER,
                                                   libraries ?: "", libraries ? ":" : ""));
    }
    if (home == NULL || (surroundings_home() != NULL && text_equal(home, surroundings_home()))) {
        ARRAY_PUSH(&inside->environment, xasprintf("HOME=%s", inside->home));
    }
    if (!text_equal(inside->home, inside->scratch)) {
        ARRAY_PUSH(&inside->environment,
                   xasprintf("_CONDOR_SCRATCH_DIR_OUTSIDE_CONTAINER=%s", inside->scratch));
    }
}

static int64_t shared_memory_bytes(const struct interior *inside)
{
    AUTO(expr) *formula = site_formula(inside->site, "DOCKER_SHM_SIZE");
    int64_t bytes = classad_integer(inside->slot, "Memory", 0) << 20;

    if (formula != NULL) {
        (void)value_to_integer(expr_evaluate(formula, inside->slot, inside->job), &bytes);
    }
    return bytes > 0 ? bytes : 0;
}

static int plan_confinement(struct interior *inside, struct error *error)
{
    const struct classad *slot = inside->slot;
    const char *network = classad_string(inside->job, "DockerNetworkType", "host");
    AUTO_FREE char *extra =
        container_knob(inside->site, "SINGULARITY_EXTRA_ARGUMENTS", inside->job, slot);
    struct container_plan *plan = &inside->plan;

    plan->runtime = classad_string(slot, "ContainerRuntime", "");
    plan->is_bubblewrap = !classad_boolean(slot, "HasSingularity", false);
    plan->image = classad_string(slot, "ContainerImagePath", "");
    plan->home = inside->home;
    plan->has_own_pids = classad_boolean(slot, "HasSingularityPIDNamespaces", false);
    plan->has_no_network = text_equal_nocase(network, "none");
    plan->has_gpus = *classad_string(slot, "AssignedGPUs", "") != '\0';
    plan->shared_memory_bytes = shared_memory_bytes(inside);
    if (!plan->has_no_network && !text_equal_nocase(network, "host")) {
        return error_set(error, "a container cannot have the network \"%s\", only host or none",
                         network);
    }
    if (extra != NULL && !plan->is_bubblewrap &&
        arguments_from_submit(extra, &plan->extra_arguments, error) < 0) {
        return error_prefix(error, "SINGULARITY_EXTRA_ARGUMENTS");
    }
    return 0;
}

/* The job's is the first call that the usher finds. Its streams travel in that, so the runtime's
 * own are free for the door and for its complaints. */
static int place_call(struct container *container, const struct interior *inside,
                      struct spawn_plan *plan, struct error *error)
{
    const struct usher_plan call = { plan->streams,        container->folder,
                                     inside->spare,        &inside->arguments,
                                     &inside->environment, inside->plan.shared_memory_bytes };
    AUTO_FREE char *door = container_door(inside->slot);
    AUTO_CLOSE int door_fd = local_listen(door, error);

    container->call_fd = door_fd < 0 ? -1 : local_connect(door, 1, error);
    if (container->call_fd < 0 || usher_send_plan(container->call_fd, &call, error) < 0) {
        return -1;
    }
    container->complaint_fd = memfd_create("complaint", MFD_CLOEXEC);
    if (container->complaint_fd < 0 || dup3(door_fd, plan->streams[STDIN_FILENO], O_CLOEXEC) < 0 ||
        dup3(container->complaint_fd, plan->streams[STDOUT_FILENO], O_CLOEXEC) < 0 ||
        dup3(container->complaint_fd, plan->streams[STDERR_FILENO], O_CLOEXEC) < 0) {
        return error_set_errno(error, "cannot give the runtime its streams");
    }
    return 0;
}

/* The job's variables would steer the runtime. A wrapper still needs those that describe the run.
 */
static int plan_runtime(struct interior *inside, struct spawn_plan *plan, struct error *error)
{
    const char *wrapper = surroundings_wrapper(inside->site, inside->job);
    AUTO_FREE char *own = container_folder(inside->slot);
    AUTO_STRINGS jobs = plan->environment;

    plan->environment = (struct strings){ 0 };
    runtime_environment(inside->plan.runtime, own, &plan->environment);
    ARRAY_FOREACH(entry, &jobs) {
        if (text_after(*entry, "_CONDOR_") || text_after(*entry, "NVIDIA_VISIBLE_DEVICES=")) {
            strings_add(&plan->environment, *entry);
        }
    }
    strings_release(&plan->arguments);
    if (wrapper != NULL) {
        strings_add(&plan->arguments, wrapper);
    }
    return runtime_command(&inside->plan, USHER_AS_INIT, &plan->arguments, error);
}

struct container *container_enclose(const struct site *site, const struct classad *job,
                                    const struct classad *slot, struct spawn_plan *plan,
                                    struct error *error)
{
    __attribute__((cleanup(interior_release))) struct interior inside = { site, job, slot,
                                                                          .home = NULL };
    AUTO_FREE char *own = container_folder(slot);

    if (file_make_folders(own, S_IRWXU, error) < 0 || bind_own_folders(&inside, error) < 0 ||
        plan_confinement(&inside, error) < 0 ||
        plan_command(&inside, &plan->arguments, error) < 0 ||
        container_view_add(&inside.plan, site, job, slot, error) < 0) {
        return NULL;
    }
    plan_environment(&inside, &plan->environment);

    struct container *container = NEW(struct container);

    *container = (struct container){ -1, -1, xstrdup(inside.arguments.items[0]),
                                     translate(&inside, inside.folder) };
    if (place_call(container, &inside, plan, error) < 0 || plan_runtime(&inside, plan, error) < 0) {
        container_free(container);
        return NULL;
    }
    return container;
}

void container_free(struct container *container)
{
    if (container != NULL) {
        close_at(&container->call_fd);
        close_at(&container->complaint_fd);
        free(container->program);
        free(container->folder);
        free(container);
    }
}
