#include "daemons/starter/outfitter.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "daemons/starter/container.h"
#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/daemon/outside_program.h"
#include "lib/daemon/runtime.h"
#include "lib/job/image.h"
#include "lib/job/run.h"

enum {
    IMAGE_AD_LIMIT_BYTES = 4 * 1024 * 1024
};

struct outfitter {
    const struct site *site;
    const struct claim_links *links;
    outfitter_done_fn *done;
    void *context;
    int64_t serial;

    const struct classad *job;
    struct classad *slot;
    char *image; /* NULL unless it is at work */
    pid_t unpacker;
    int unpacker_fd;
    int complaint_fd;
    struct watch *unpacked;
};

static bool site_wants_container(const struct site *site, const struct classad *job,
                                 const struct classad *slot)
{
    AUTO(expr) *formula = site_formula(site, "SINGULARITY_JOB");

    return formula ? expr_holds(formula, slot, job)
                   : classad_lookup(job, "SingularityImage") != NULL;
}

/* One that travels with the inputs has lost its folder, unless this run needs no transfer. */
static const char *own_image(const struct classad *job)
{
    const char *image = classad_string(job, "ContainerImage", NULL);

    return classad_boolean(job, "UsesFileTransfer", false)
               ? image
               : classad_string(job, "ContainerImageFullPath", image);
}

/* NULL for none, and empty if the site wants one but names none. */
static char *choose_image(const struct site *site, const struct classad *job,
                          const struct classad *slot)
{
    const char *docker = classad_string(job, "DockerImage", NULL);
    const char *own = own_image(job);

    if (docker != NULL) {
        return xasprintf(DOCKER_SCHEME "%s", text_after(docker, DOCKER_SCHEME) ?: docker);
    }
    if (own == NULL && !site_wants_container(site, job, slot)) {
        return NULL;
    }

    char *sites = container_knob(site, "SINGULARITY_IMAGE_EXPR", job, slot);

    return sites ?: xstrdup(own ?: classad_string(job, "SingularityImage", ""));
}

void outfitter_cancel(struct outfitter *outfitter)
{
    if (outfitter->unpacker > 0) {
        (void)kill(-outfitter->unpacker, SIGKILL);
        (void)waitpid(outfitter->unpacker, NULL, 0);
        outfitter->unpacker = 0;
    }
    watch_free(TAKE(outfitter->unpacked));
    close_at(&outfitter->unpacker_fd);
    close_at(&outfitter->complaint_fd);
    free(TAKE(outfitter->image));
}

static void finish(struct outfitter *outfitter, int hold_code, const struct error *why)
{
    outfitter_cancel(outfitter);
    outfitter->done(hold_code, why, outfitter->context);
}

static void use_image(struct outfitter *outfitter, const char *folder, const char *name)
{
    AUTO_FREE char *path = path_join(folder, name);

    classad_set_string(outfitter->slot, "ContainerImagePath", path);
    finish(outfitter, 0, NULL);
}

static void on_unpacked(void *context)
{
    struct outfitter *outfitter = context;
    AUTO_FREE char *folder = container_folder(outfitter->slot);
    int wait_status = -1;
    struct error error;

    (void)waitpid(outfitter->unpacker, &wait_status, 0);
    outfitter->unpacker = 0;
    if (wait_status == 0) {
        use_image(outfitter, folder, IMAGE_ROOT);
        return;
    }

    AUTO_FREE char *complaint = runtime_complaint(outfitter->complaint_fd, wait_status);

    error_set(&error, "cannot unpack the image %s: %s", outfitter->image,
              text_after(complaint, "ERROR: ") ?: complaint);
    finish(outfitter, HOLD_RUNTIME_FAILED, &error);
}

static int start_unpacking(struct outfitter *outfitter, const char *sif, struct error *error)
{
    AUTO_FREE char *folder = container_folder(outfitter->slot);
    AUTO_STRINGS words = { 0 };
    AUTO_STRINGS environment = { 0 };

    if (file_make_folders(folder, S_IRWXU, error) < 0) {
        return -1;
    }
    ARRAY_PUSH(&words, path_beside_program("kuntur_images"));
    strings_add(&words, "unpack");
    strings_add(&words, folder);
    strings_add(&words, classad_string(outfitter->slot, "ContainerRuntime", ""));
    strings_add(&words, sif);
    outside_program_environment(&environment);
    outfitter->complaint_fd = memfd_create("complaint", MFD_CLOEXEC);
    outfitter->unpacker =
        outside_program_start(strings_terminated(&words), strings_terminated(&environment),
                              (int[]){ -1, -1, outfitter->complaint_fd });
    outfitter->unpacker_fd = (int)syscall(SYS_pidfd_open, outfitter->unpacker, 0);
    if (outfitter->unpacker_fd < 0) {
        return error_set_errno(error, "cannot run %s", words.items[0]);
    }
    outfitter->unpacked = watch_new(outfitter->unpacker_fd, WATCH_READ, on_unpacked, outfitter);
    watch_enable(outfitter->unpacked, true);
    return 0;
}

static int check_ability(const struct outfitter *outfitter, const char *ability,
                         struct error *error)
{
    if (classad_boolean(outfitter->slot, ability, false)) {
        return 0;
    }
    return error_set(error, "this machine cannot run the image %s, for want of %s: %s",
                     outfitter->image, ability,
                     classad_string(outfitter->slot, "ContainerTrouble", "see its StartLog"));
}

static void take_local_image(struct outfitter *outfitter)
{
    const char *folder = classad_string(outfitter->job, "Iwd", "/");
    AUTO_FREE char *path = path_join(folder, outfitter->image);
    struct stat status;
    struct error error;

    if (stat(path, &status) < 0) {
        error_set_errno(&error, "cannot read the image %s", path);
        finish(outfitter, HOLD_RUNTIME_FAILED, &error);
        return;
    }

    const bool is_folder = S_ISDIR(status.st_mode);
    const bool is_usable = is_folder || classad_boolean(outfitter->slot, "MountsSIF", false);

    if (check_ability(outfitter, is_folder ? "HasSandboxImage" : "HasSIF", &error) < 0 ||
        (!is_usable && start_unpacking(outfitter, path, &error) < 0)) {
        finish(outfitter, 0, &error);
    } else if (is_usable) {
        use_image(outfitter, folder, outfitter->image);
    }
}

static int read_image_ad(struct outfitter *outfitter, const char *folder, struct error *error)
{
    static const char *const names[][2] = { { "Entrypoint", "ImageEntrypoint" },
                                            { "Cmd", "ImageCmd" },
                                            { "Env", "ImageEnv" } };
    AUTO_FREE char *path = path_join(folder, IMAGE_AD_FILE);
    AUTO_BUFFER text = { 0 };

    if (file_read(path, IMAGE_AD_LIMIT_BYTES, &text, error) < 0) {
        return -1;
    }

    const char *cursor = buffer_text(&text);
    AUTO(classad) *ad = classad_decode(&cursor, cursor + text.length, error);

    for (size_t i = 0; ad != NULL && i < COUNT_OF(names); i++) {
        if (classad_lookup(ad, names[i][0]) != NULL) {
            classad_set_string(outfitter->slot, names[i][1], classad_string(ad, names[i][0], ""));
        }
    }
    return ad ? 0 : -1;
}

void outfitter_hear(struct outfitter *outfitter, const struct classad *answer)
{
    const char *folder = classad_string(answer, "Folder", NULL);
    struct error error;

    if (outfitter->image == NULL || classad_integer(answer, "Serial", 0) != outfitter->serial) {
        return;
    }
    /* The slot's ad may be older than the trial of the runtimes. */
    classad_update(outfitter->slot, answer);
    if (!image_is_pulled(outfitter->image)) {
        take_local_image(outfitter);
    } else if (check_ability(outfitter, "HasSingularity", &error) < 0 ||
               (folder != NULL && read_image_ad(outfitter, folder, &error) < 0)) {
        finish(outfitter, 0, &error);
    } else if (folder != NULL) {
        use_image(outfitter, folder, IMAGE_ROOT);
    } else {
        error_set(&error, "cannot pull the image %s: %s", outfitter->image,
                  classad_string(answer, "Failure", "the pull was cut short"));
        finish(outfitter, classad_lookup(answer, "Failure") ? HOLD_BAD_IMAGE : 0, &error);
    }
}

void outfitter_begin(struct outfitter *outfitter, const struct classad *job, struct classad *slot)
{
    struct error error;

    outfitter->job = job;
    outfitter->slot = slot;
    outfitter->image = choose_image(outfitter->site, job, slot);
    if (outfitter->image == NULL) {
        const char *network = classad_string(job, "DockerNetworkType", "host");
        const bool is_host = text_equal_nocase(network, "host");

        error_set(&error,
                  "only a container can have the network \"%s\", and this machine gives the "
                  "job none; name its image with container_image",
                  network);
        finish(outfitter, is_host ? 0 : HOLD_RUNTIME_FAILED, is_host ? NULL : &error);
        return;
    }
    if (*outfitter->image == '\0') {
        error_set(&error, "the job is to run in a container here, but neither "
                          "SINGULARITY_IMAGE_EXPR nor its own SingularityImage names an image");
        finish(outfitter, 0, &error);
        return;
    }

    AUTO(classad) *question = message_header("find-image");

    classad_set_integer(question, "Serial", ++outfitter->serial);
    if (image_is_pulled(outfitter->image)) {
        classad_set_string(question, "Name", outfitter->image);
        classad_set_boolean(
            question, "IsAnew",
            text_equal_nocase(classad_string(job, "DockerPullPolicy", ""), "always"));
    }
    channel_send(outfitter->links->startd, question, NULL);
}

struct outfitter *outfitter_new(const struct site *site, const struct claim_links *links,
                                outfitter_done_fn *done, void *context)
{
    struct outfitter *outfitter = NEW(struct outfitter);

    *outfitter =
        (struct outfitter){ site, links, done, context, .unpacker_fd = -1, .complaint_fd = -1 };
    return outfitter;
}
