/* step_container.c - a job's image, and what it asks of its container. */
#include <string.h>

#include "lib/job/image.h"
#include "lib/submit/files.h"
#include "lib/submit/steps.h"
#include "lib/submit/values.h"

static bool is_on_execute_hosts(struct draft *draft, const char *image)
{
    AUTO_STRINGS folders = { 0 };

    config_list(draft->request->config, "CONTAINER_SHARED_FS", &folders);
    ARRAY_FOREACH(folder, &folders) {
        if (text_after(image, *folder) != NULL) {
            return true;
        }
    }
    return !draft_boolean(draft, "TransferContainer", true);
}

static const char *image_kind(const char *image)
{
    const char *extension = strrchr(image, '.');

    if (text_after(image, "docker:") != NULL) {
        return "WantDockerImage";
    }
    return extension != NULL && text_equal(extension, ".sif") ? "WantSIF" : "WantSandboxImage";
}

static void set_container_image(struct draft *draft, const struct setting *setting)
{
    AUTO_BUFFER unquoted = { 0 };

    add_unquoted(&unquoted, setting->text);

    const char *image = buffer_text(&unquoted);
    const size_t scheme_length = url_scheme_length(image);
    AUTO_FREE char *source = scheme_length > 0 ? xstrndup(image, scheme_length) : xstrdup("cedar");
    const bool is_there = is_on_execute_hosts(draft, image);
    const bool is_pulled = image_is_pulled(image) && !draft->request->is_dry_run;

    draft_set_boolean(draft, image_kind(image), true);
    draft_set_string(draft, "ContainerImageSource", is_there ? "local" : source);
    if (!is_there && !word_is_among(source, "docker oras") && !is_pulled) {
        /* It travels with the input files, and so loses its folder. A last slash would spill it
         * into the sandbox, but HTCondor's ad has that. */
        draft_set_string(draft, "ContainerImageFullPath", image);
        while (unquoted.length > 1 && image[unquoted.length - 1] == '/') {
            buffer_truncate(&unquoted, unquoted.length - 1);
        }
        if (!draft->request->is_dry_run) {
            files_check_input(draft, setting, image);
            draft_set_string(draft, "ContainerImageFullPath", image);
        }
        image = basename(image);
    }
    draft_set_string(draft, "ContainerImage", image);
}

static void check_choices(struct draft *draft)
{
    const struct setting *network = draft_setting(draft, "docker_network_type");
    const struct setting *policy = draft_setting(draft, "docker_pull_policy");
    const struct setting *target = draft_setting(draft, "container_target_dir");
    const char *folder = draft_string(draft, "ContainerTargetDir", "");

    if (network != NULL && !word_is_among(network->text, "host none")) {
        draft_refuse(draft, network, "Kuntur cannot enforce that; write host or none");
    }
    if (policy != NULL && !word_is_among(policy->text, "always missing")) {
        draft_refuse(draft, policy, "no such choice; write always or missing");
    }
    if (target != NULL && (*folder != '/' || folder[strspn(folder, "/")] == '\0')) {
        draft_refuse(draft, target, "give the full path of a folder, such as /srv");
    }
}

static void check_names(struct draft *draft)
{
    const struct setting *docker = draft_setting(draft, "docker_image");
    const struct setting *image = draft_setting(draft, "container_image");
    const struct setting *mounts = draft_setting(draft, "mount_under_scratch");
    AUTO_STRINGS folders = { 0 };

    if (docker != NULL &&
        (strpbrk(docker->text, " \t") != NULL || text_equal(image_kind(docker->text), "WantSIF"))) {
        draft_refuse(draft, docker,
                     "write one name of a registry's; for a file, use container_image");
    }
    if (image != NULL && text_after(image->text, "library://") != NULL) {
        draft_refuse(draft, image, "Kuntur cannot pull that; pull it yourself, and name the file");
    }
    text_split(mounts ? mounts->text : "", LIST_SEPARATORS "\"", &folders);
    ARRAY_FOREACH(folder, &folders) {
        if (**folder != '/') {
            draft_refuse(draft, mounts, "give the full path of each folder, such as /var/cache");
        }
    }
}

/* A site may still give a vanilla job a container, but a confinement cannot be left to that. */
static void check_need(struct draft *draft)
{
    static const char *const images[] = { "container_image", "docker_image" };
    static const char *const options[] = { "container_target_dir", "transfer_container",
                                           "mount_under_scratch", "docker_pull_policy",
                                           "docker_override_entrypoint" };
    const struct setting *network = draft_setting(draft, "docker_network_type");

    for (size_t i = 0; i < COUNT_OF(images); i++) {
        if (draft_setting(draft, images[i]) != NULL) {
            draft_refuse(draft, draft_setting(draft, images[i]),
                         "this universe has no containers; write universe = container");
        }
    }
    if (draft_lookup(draft, "SingularityImage") != NULL) {
        return;
    }
    if (network != NULL && !word_is_among(network->text, "host")) {
        draft_refuse(draft, network, "only a container can be given that; add docker_image");
    }
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        if (draft_setting(draft, options[i]) != NULL) {
            draft_warn(draft, draft_setting(draft, options[i]),
                       "this is not used, since the job has no image; add container_image");
        }
    }
}

void step_container(struct draft *draft)
{
    const bool has_image =
        draft->universe == UNIVERSE_DOCKER || draft->universe == UNIVERSE_CONTAINER;

    if (!draft->request->is_dry_run) {
        check_choices(draft);
        check_names(draft);
    }
    if (!draft->request->is_dry_run && !has_image) {
        check_need(draft);
    } else if (!draft->request->is_dry_run && draft_setting(draft, "container_image") != NULL &&
               draft_setting(draft, "docker_image") != NULL) {
        draft_refuse(draft, draft_setting(draft, "container_image"),
                     "the job has a docker_image too; remove one of them");
    }
    if (draft->universe == UNIVERSE_DOCKER) {
        draft_set_boolean(draft, "WantDocker", true);
    }
    if (draft->universe != UNIVERSE_CONTAINER) {
        return;
    }

    const struct setting *image = draft_setting(draft, "container_image");

    if (image != NULL) {
        set_container_image(draft, image);
    } else if (draft_setting(draft, "docker_image") == NULL) {
        draft_refuse(draft, draft_setting(draft, "universe"),
                     "this universe needs container_image; add that command");
    }
    draft_set_boolean(draft, "WantContainer", true);
}
