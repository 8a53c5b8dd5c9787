/* step_remote.c - the files that a job of the standard universe reaches on its submit host. */
#include <string.h>

#include "lib/job/remote_paths.h"
#include "lib/submit/files.h"
#include "lib/submit/steps.h"
#include "lib/submit/values.h"

/* The shadow follows no link within the job's folder, so a link's target is served too. */
static void add_target(const struct draft *draft, const char *path, struct strings *paths)
{
    char *target = draft->request->is_sealed ? NULL : realpath(path, NULL);

    if (target != NULL && !text_equal(target, path) && strchr(target, ',') == NULL) {
        ARRAY_PUSH(paths, TAKE(target));
    }
    free(target);
}

static void set_list(struct draft *draft, const char *command, const char *attribute)
{
    const struct setting *setting = draft_setting(draft, command);
    AUTO_STRINGS written = { 0 };
    AUTO_STRINGS paths = { 0 };
    AUTO_BUFFER list = { 0 };

    if (setting == NULL) {
        return;
    }
    split_at_commas(setting->text, &written);
    ARRAY_FOREACH(each, &written) {
        AUTO_FREE char *path = files_locate(draft, *each);

        if (url_scheme_length(*each) > 0) {
            draft_refuse(draft, setting,
                         "the standard universe serves only the submit host's files; fetch %s in "
                         "the job, or use the vanilla universe",
                         *each);
        }
        files_check_input(draft, setting, *each);
        strings_add(&paths, *each);
        add_target(draft, path, &paths);
    }
    add_joined(&list, &paths);
    draft_set_string(draft, attribute, buffer_text(&list));
}

static void check_commands(struct draft *draft)
{
    static const struct {
        const char *command;
        const char *remedy; /* NULL if it can do no harm */
    } commands[] = {
        { "should_transfer_files", NULL },
        { "when_to_transfer_output", NULL },
        { "transfer_output_files", NULL },
        { "transfer_checkpoint_files", NULL },
        { "transfer_output_remaps", "have the job write its files where they belong" },
        { "output_destination", "have the job write its files where they belong" },
        { "checkpoint_destination", "have the job write its files where they belong" },
        { "remote_initialdir", "the job starts in initialdir on any machine" },
        { "container_image", "use the container universe" },
        { "docker_image", "use the docker universe" },
    };

    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        const struct setting *setting = draft_setting(draft, commands[i].command);

        if (setting != NULL && commands[i].remedy != NULL) {
            draft_refuse(draft, setting, "this does not go with the standard universe; %s",
                         commands[i].remedy);
        } else if (setting != NULL && setting->origin.line > 0) {
            draft_warn(draft, setting,
                       "this is not used, since a standard job works on the submit host's own "
                       "files; remove it");
        }
    }
}

static void check_paths(struct draft *draft)
{
    /* Reading them through the draft has this step run again for a job in which they differ. */
    static const char *const attributes[] = { "Iwd", "Cmd", "In", "Out", "Err" };
    AUTO_REMOTE_PATHS paths = { 0 };
    struct error error;

    for (size_t i = 0; i < COUNT_OF(attributes); i++) {
        (void)draft_lookup(draft, attributes[i]);
    }
    if (remote_paths_of(draft->ad, &paths, &error) < 0) {
        draft_refuse(draft, draft_setting(draft, "universe"), "%s", error.message);
    }
}

void step_remote_paths(struct draft *draft)
{
    const struct setting *listed = draft_setting(draft, "remote_paths");
    const struct setting *inputs = draft_setting(draft, "transfer_input_files");

    if (draft->universe != UNIVERSE_STANDARD) {
        if (listed != NULL) {
            draft_refuse(draft, listed, "this needs universe = standard; add that, or remove it");
        }
        return;
    }
    check_commands(draft);
    if (inputs != NULL) {
        draft_warn(draft, inputs,
                   "a standard job is sent no copies, and reads these at their own paths; to say "
                   "so, or to write to them, use remote_paths");
    }
    set_list(draft, "remote_paths", "RemotePaths");
    set_list(draft, "transfer_input_files", "RemoteInputPaths");
    check_paths(draft);
}
