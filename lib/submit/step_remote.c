/* step_remote.c - the files that a job of the standard universe reaches on its submit host. */
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/classad/evaluate.h"
#include "lib/job/remote_paths.h"
#include "lib/submit/files.h"
#include "lib/submit/steps.h"
#include "lib/submit/values.h"

enum {
    LINK_LIMIT = 40 /* as the kernel has it */
};

/* What the path becomes at its first link within a served folder. NULL if it has none. */
static char *past_first_link(const struct remote_paths *served, const char *path)
{
    const struct remote_path *top = remote_paths_find(served, path, false);

    for (const char *end = top ? path + strlen(top->path) : ""; *end != '\0';) {
        AUTO_FREE char *folder = xstrndup(path, end - path);

        end = strchrnul(end + 1, '/');

        AUTO_FREE char *link = xstrndup(path, end - path);
        char target[PATH_MAX];
        const ssize_t length = readlink(link, target, sizeof(target));

        if (length > 0) {
            AUTO_FREE char *rest = xasprintf("%.*s%s", (int)length, target, end);

            return path_plain(folder, rest);
        }
    }
    return NULL;
}

/* Among the served files it is the job's kernel that follows links, and where it comes out has to
 * be served too. Any links from there on the shadow follows. NULL if there is nothing to add. */
static char *destination_of(const struct remote_paths *served, const char *path)
{
    AUTO_FREE char *last = past_first_link(served, path);

    for (int i = 0; i < LINK_LIMIT && last != NULL; i++) {
        char *next = past_first_link(served, last);

        if (next == NULL) {
            return path_covers_system(last) ? NULL : TAKE(last);
        }
        free(last);
        last = next;
    }
    return NULL;
}

static void append(struct draft *draft, const char *attribute, const char *path)
{
    if (path != NULL && strchr(path, ',') == NULL) {
        const char *before = classad_string(draft->ad, attribute, "");
        AUTO_FREE char *list = xasprintf("%s%s%s", before, *before ? "," : "", path);

        draft_set_string(draft, attribute, list);
    }
}

static void add_targets(struct draft *draft, const struct remote_paths *served)
{
    ARRAY_FOREACH(each, served) {
        const char *writable_list = each->is_stream ? "RemoteStreamPaths" : "RemotePaths";
        const char *list = each->is_writable ? writable_list : "RemoteInputPaths";
        AUTO_FREE char *destination = destination_of(served, each->path);
        AUTO_FREE char *real_path =
            each->missing == HOLD_INPUT_FAILED ? realpath(each->path, NULL) : NULL;

        append(draft, list, destination);
        /* The job may have been told a listed path's real name. */
        if (real_path != NULL && !text_equal(real_path, destination ?: each->path)) {
            append(draft, list, real_path);
        }
    }
}

/* `blamed` is the command that has added the last of them. */
static void list_paths(struct draft *draft, const char *blamed, struct remote_paths *paths)
{
    struct error error;

    remote_paths_release(paths);
    if (remote_paths_of(draft->ad, paths, &error) < 0) {
        draft_refuse(draft, draft_setting(draft, blamed), "%s", error.message);
    }
}

static void set_list(struct draft *draft, const char *command, const char *attribute,
                     struct remote_paths *paths)
{
    const struct setting *setting = draft_setting(draft, command);
    AUTO_STRINGS written = { 0 };
    AUTO_BUFFER list = { 0 };

    if (setting == NULL) {
        return;
    }
    split_at_commas(setting->text, &written);
    ARRAY_FOREACH(each, &written) {
        if (url_scheme_length(*each) > 0) {
            draft_refuse(draft, setting,
                         "the standard universe serves only the submit host's files; fetch %s in "
                         "the job, or use the vanilla universe",
                         *each);
        }
        files_check_input(draft, setting, *each);
    }
    add_joined(&list, &written);
    draft_set_string(draft, attribute, buffer_text(&list));
    list_paths(draft, command, paths);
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
        { "preserve_relative_paths", NULL },
        { "transfer_plugins", NULL },
        { "max_transfer_input_mb", NULL },
        { "max_transfer_output_mb", NULL },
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

static void set_paths(struct draft *draft)
{
    /* Reading them through the draft has this step run again for a job in which they differ. */
    static const char *const attributes[] = { "Iwd", "Cmd", "In", "Out", "Err" };
    AUTO_REMOTE_PATHS paths = { 0 };

    for (size_t i = 0; i < COUNT_OF(attributes); i++) {
        (void)draft_lookup(draft, attributes[i]);
    }
    list_paths(draft, "universe", &paths);
    set_list(draft, "remote_paths", "RemotePaths", &paths);
    set_list(draft, "transfer_input_files", "RemoteInputPaths", &paths);
    if (!draft->is_refused && !draft->request->is_sealed) {
        add_targets(draft, &paths);
        list_paths(draft, "universe", &paths);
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
    set_paths(draft);
}
