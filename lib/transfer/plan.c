#include "lib/transfer/plan.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/classad/evaluate.h"
#include "lib/job/job_id.h"
#include "lib/job/remote_paths.h"
#include "lib/job/spool.h"
#include "lib/job/stream.h"
#include "lib/job/url.h"
#include "lib/transfer/receiver.h"

#define NO_FILE "/dev/null"

const char *const plan_stream_names[PLAN_STREAM_COUNT] = { "_condor_stdout", "_condor_stderr" };

/* A list or a path may be computed, as by a transform. The result is valid until the next call. */
static const char *text_of(const struct classad *job, const char *attribute)
{
    const struct value value = classad_evaluate(job, attribute, NULL);

    return value.type == VALUE_STRING ? value.string : "";
}

static char *resolve(const char *folder, const char *path)
{
    return url_scheme_length(path) > 0 ? xstrdup(path) : path_join(folder, path);
}

/* Without empty parts and `.`, and so without a slash at either end. */
static char *normal_form(const char *path)
{
    AUTO_STRINGS parts = { 0 };
    AUTO_BUFFER name = { 0 };

    text_split(path, "/", &parts);
    ARRAY_FOREACH(part, &parts) {
        if (!text_equal(*part, ".")) {
            buffer_printf(&name, "%s%s", name.length > 0 ? "/" : "", *part);
        }
    }
    return buffer_take(&name);
}

static char *arrival_name(const char *source, bool keeps_path)
{
    if (url_scheme_length(source) > 0) {
        AUTO_FREE char *without_query = xstrndup(source, strcspn(source, "?#"));

        return xstrdup(basename(without_query));
    }

    AUTO_FREE char *whole = normal_form(source);

    if (keeps_path && *source != '/' && transfer_name_is_safe(whole)) {
        return TAKE(whole);
    }
    return xstrdup(transfer_name_is_safe(basename(source)) ? basename(source) : "");
}

static const char *add_route(struct routes *routes, const char *folder, const char *source,
                             bool keeps_path)
{
    char *name = arrival_name(source, keeps_path);

    ARRAY_PUSH(routes, (struct route){ resolve(folder, source), name });
    return name;
}

static void add_list(struct routes *routes, const char *folder, const struct classad *job,
                     const char *attribute)
{
    const bool keeps_paths = classad_boolean(job, "PreserveRelativePaths", false);
    AUTO_STRINGS sources = { 0 };

    text_split(text_of(job, attribute), ",\n", &sources);
    ARRAY_FOREACH(source, &sources) {
        const char *trimmed = text_trim(*source);

        if (*trimmed != '\0') {
            (void)add_route(routes, folder, trimmed, keeps_paths);
        }
    }
}

/* Returns its name in the sandbox, or NULL if it is not sent. */
static char *add_single(struct transfer_plan *plan, const struct classad *job,
                        const char *attribute, const char *switch_attribute)
{
    const bool is_sent = classad_boolean(job, switch_attribute, true);
    const char *source = text_of(job, attribute);

    if (!is_sent || *source == '\0' || text_equal(source, NO_FILE)) {
        return NULL;
    }
    return xstrdup(add_route(&plan->inputs, plan->folder, source, false));
}

static int plan_inputs(struct transfer_plan *plan, const struct classad *job, struct error *error)
{
    const char *image_path = text_of(job, "ContainerImageFullPath");
    AUTO_FREE char *image = *image_path != '\0' ? resolve(plan->folder, image_path) : NULL;
    AUTO_STRINGS plugins = { 0 };

    add_list(&plan->inputs, plan->folder, job, "CommonInputFiles");
    add_list(&plan->inputs, plan->folder, job, "PublicInputFiles");
    add_list(&plan->inputs, plan->folder, job, "TransferInput");
    text_split(text_of(job, "TransferPlugins"), ";", &plugins);
    ARRAY_FOREACH(plugin, &plugins) {
        char *equals = strchr(*plugin, '=');

        if (equals != NULL) {
            (void)add_route(&plan->inputs, plan->folder, text_trim(equals + 1), false);
        }
    }
    plan->standard_input = add_single(plan, job, "In", "TransferIn");
    plan->program = add_single(plan, job, "Cmd", "TransferExecutable");
    ARRAY_FOREACH(route, &plan->inputs) {
        if (url_scheme_length(route->source) > 0 && !transfer_name_is_safe(route->name)) {
            error_format(error, EINVAL, "an input's URL does not end in the name of a file");
            return -1;
        }
        if (image != NULL && text_equal(route->source, image)) {
            plan->image = route;
        }
    }
    return 0;
}

/* They have the names that they had where the job was submitted, and come from their copies. */
static int plan_spooled_inputs(struct transfer_plan *plan, const struct classad *job,
                               struct error *error)
{
    char *outputs = plan->folder;

    plan->folder = path_join("/", text_of(job, SPOOL_ORIGINAL "Iwd"));

    const int status = plan_inputs(plan, job, error);

    free(plan->folder);
    plan->folder = outputs;
    ARRAY_FOREACH(route, &plan->inputs) {
        if (url_scheme_length(route->source) == 0) {
            AUTO_FREE char *original = route->source;

            route->source = spool_copy_of(text_of(job, "SpoolFolder"), original);
        }
    }
    return status;
}

/* Reads up to the first of `ends` that has no backslash before it. The caller frees the result. */
static char *read_remap_part(const char **text, const char *ends)
{
    AUTO_BUFFER part = { 0 };

    for (; **text != '\0' && strchr(ends, **text) == NULL; (*text)++) {
        *text += **text == '\\' && (*text)[1] != '\0' && strchr("=;\\", (*text)[1]) != NULL;
        buffer_add_char(&part, **text);
    }
    return xstrdup(part.data ? text_trim(part.data) : "");
}

static int read_remaps(const char *text, struct map *remaps, struct error *error)
{
    for (; *text != '\0'; text += *text == ';') {
        AUTO_FREE char *source = read_remap_part(&text, "=;");
        const bool has_target = *text == '=';

        text += has_target;

        AUTO_FREE char *target = read_remap_part(&text, ";");
        AUTO_FREE char *name = normal_form(source);

        if (*name != '\0' && *target != '\0') {
            free(map_put(remaps, name, TAKE(target)));
        } else if (*source != '\0' || has_target) {
            error_format(
                error, EINVAL,
                "the remap '%s%s%s' lacks a side; write \"name = new name; other = its new "
                "name\"",
                source, has_target ? "=" : "", target);
            return -1;
        }
    }
    return 0;
}

static void release_remaps(struct map *remaps)
{
    MAP_FOREACH(remap, remaps) {
        free(map_value(remap));
    }
    map_release(remaps);
}

int plan_check_remaps(const char *text, struct error *error)
{
    __attribute__((cleanup(release_remaps))) struct map remaps = { 0 };

    return read_remaps(text, &remaps, error);
}

/* What a remap makes of a stream, or else what the job calls it. A folder is to hold it. */
static struct place place_stream(const struct transfer_plan *plan, const char *path,
                                 const char *sandbox_name)
{
    AUTO_FREE char *name = normal_form(path);
    const bool is_url = url_scheme_length(path) > 0;
    const char *target = map_get(&plan->remaps, sandbox_name) ?: map_get(&plan->remaps, name);
    char *anchor = target ? resolve(plan->output_base, target) : resolve(plan->folder, path);
    const bool is_folder =
        *basename(anchor) == '\0' || (is_url && text_equal(anchor, plan->output_base));

    return (struct place){ anchor, xstrdup(!is_folder ? ""
                                           : is_url   ? sandbox_name
                                                      : basename(name)) };
}

static void plan_stream(struct transfer_plan *plan, size_t i, const char *path,
                        const char *submitted_path)
{
    AUTO_PLACE place = place_stream(plan, submitted_path, plan_stream_names[i]);
    const bool goes_to_url = url_scheme_length(place.anchor) > 0;

    if (url_scheme_length(path) > 0) {
        plan->streams[i] =
            xasprintf("%s/%s/%s", plan->folder, plan->failed_folder, plan_stream_names[i]);
    } else if (goes_to_url || plan->is_spooled) {
        plan->streams[i] = path_join(plan->folder, path);
    } else {
        plan->streams[i] = *place.rest ? path_join(place.anchor, place.rest) : TAKE(place.anchor);
    }
    if (goes_to_url) {
        plan->stream_urls[i] = (struct place){ TAKE(place.anchor), TAKE(place.rest) };
    }
}

static void plan_streams(struct transfer_plan *plan, const struct classad *job)
{
    static const char *const attributes[PLAN_STREAM_COUNT][3] = {
        { "Out", "TransferOut", SPOOL_ORIGINAL "Out" },
        { "Err", "TransferErr", SPOOL_ORIGINAL "Err" },
    };
    AUTO_FREE char *out = path_join(plan->folder, text_of(job, "Out"));
    AUTO_FREE char *err = path_join(plan->folder, text_of(job, "Err"));

    for (size_t i = 0; i < PLAN_STREAM_COUNT; i++) {
        plan->is_streamed[i] = job_streams(job, STDOUT_FILENO + (int)i);

        const bool is_sent = classad_boolean(job, attributes[i][1], true) && !plan->is_streamed[i];
        /* The two then share the first one's file. */
        const bool is_shared =
            i > 0 && text_equal(out, err) && (plan->streams[0] || plan->is_streamed[0]);
        AUTO_FREE char *path = xstrdup(text_of(job, attributes[i][0]));

        if (is_sent && !is_shared && *path != '\0' && !text_equal(path, NO_FILE)) {
            plan_stream(plan, i, path,
                        plan->is_spooled ? classad_string(job, attributes[i][2], path) : path);
        }
    }
}

static int plan_outputs(struct transfer_plan *plan, const struct classad *job, struct error *error)
{
    const char *base = text_of(job, "OutputDestination");

    plan->has_url_base = url_scheme_length(base) > 0;
    base = *base != '\0' ? base : text_of(job, "OutputDirectory");
    plan->output_base = *base != '\0' ? resolve(plan->folder, base) : xstrdup(plan->folder);
    plan->outputs.is_automatic = classad_evaluate(job, "TransferOutput", NULL).type != VALUE_STRING;
    add_list(&plan->outputs, "", job, "TransferOutput");
    if (read_remaps(text_of(job, "TransferOutputRemaps"), &plan->remaps, error) < 0) {
        return -1;
    }
    plan_streams(plan, job);
    /* A remap may name an output as the list does, rather than as it arrives. */
    ARRAY_FOREACH(route, &plan->outputs) {
        AUTO_FREE char *listed = normal_form(route->source);
        const char *target = map_get(&plan->remaps, listed);

        if (target != NULL && map_get(&plan->remaps, route->name) == NULL) {
            if (*route->name == '\0') {
                free(route->name);
                route->name = TAKE(listed);
            } else {
                map_put(&plan->remaps, route->name, xstrdup(target));
            }
        }
        map_put(&plan->output_names, route->name, plan);
    }
    return 0;
}

static void plan_checkpoints(struct transfer_plan *plan, const struct classad *job)
{
    const char *url = text_of(job, "CheckpointDestination");

    if (*url != '\0') {
        AUTO_FREE char *base = xstrdup(url);
        AUTO_FREE char *id = xstrdup(text_of(job, "GlobalJobId"));

        for (char *mark = id; (mark = strpbrk(mark, "#/?")) != NULL;) {
            *mark = '_';
        }
        plan->checkpoint_url = path_join(base, id);
    }
    /* They come back where they were, whatever preserve_relative_paths says. */
    plan->lists_checkpoint = *text_of(job, "TransferCheckpoint") != '\0';
    add_list(&plan->checkpoint, "", job,
             plan->lists_checkpoint ? "TransferCheckpoint" : "TransferOutput");
    ARRAY_FOREACH(route, &plan->checkpoint) {
        free(route->name);
        route->name = arrival_name(route->source, true);
    }
    plan->checkpoint.is_automatic = !plan->lists_checkpoint && plan->outputs.is_automatic;
    plan->checkpoint_has_streams = classad_lookup(job, "SuccessCheckpointExitCode") != NULL ||
                                   !classad_boolean(job, "EraseOutputAndErrorOnRestart", true);
    plan->may_have_checkpoint = classad_integer(job, "NumShadowStarts", 0) > 1;
}

struct transfer_plan *plan_new(const struct classad *job, struct error *error)
{
    AUTO(transfer_plan) *plan = NEW(struct transfer_plan);
    const struct job_id id = job_id_of(job);

    plan->folder = path_join("/", text_of(job, "Iwd"));
    plan->log_path = path_join(plan->folder, text_of(job, "UserLog"));
    plan->failed_folder = xasprintf("condor_failed.%d.%d", id.cluster, id.proc);
    plan->drafts_name = xasprintf(".condor_part.%d.%d.%lld", id.cluster, id.proc,
                                  (long long)classad_integer(job, "QDate", 0));
    plan->is_spooled = job_is_spooled(job);
    if ((plan->is_spooled ? plan_spooled_inputs : plan_inputs)(plan, job, error) < 0 ||
        plan_outputs(plan, job, error) < 0) {
        return NULL;
    }
    if (plan_has_checkpoints(job)) {
        plan_checkpoints(plan, job);
    }
    return TAKE(plan);
}

static void release_routes(struct routes *routes)
{
    ARRAY_FOREACH(route, routes) {
        free(route->source);
        free(route->name);
    }
    ARRAY_RELEASE(routes);
}

void plan_free(struct transfer_plan *plan)
{
    if (plan == NULL) {
        return;
    }

    char *const strings[] = { plan->folder,        plan->program,        plan->standard_input,
                              plan->streams[0],    plan->streams[1],     plan->output_base,
                              plan->failed_folder, plan->checkpoint_url, plan->drafts_name,
                              plan->log_path };

    for (size_t i = 0; i < COUNT_OF(strings); i++) {
        free(strings[i]);
    }
    for (size_t i = 0; i < PLAN_STREAM_COUNT; i++) {
        place_release(&plan->stream_urls[i]);
    }
    release_routes(&plan->inputs);
    release_routes(&plan->outputs);
    release_routes(&plan->checkpoint);
    release_remaps(&plan->remaps);
    map_release(&plan->output_names);
    free(plan);
}

bool plan_is_needed(const struct classad *job, const struct classad *slot)
{
    /* A shared file system does none of these, and a Docker job is kept from its owner's folders.
     */
    static const char *const wishes[] = { "TransferOutputRemaps", "OutputDestination",
                                          "OutputDirectory", "CheckpointDestination",
                                          "DockerImage" };
    static const char *const files[] = { "TransferInput", "Cmd", "In", "Out", "Err" };

    if (job_is_standard(job)) {
        return false;
    }
    if (!text_equal_nocase(text_of(job, "ShouldTransferFiles"), "IF_NEEDED")) {
        return text_equal_nocase(text_of(job, "ShouldTransferFiles"), "YES");
    }
    for (size_t i = 0; i < COUNT_OF(wishes); i++) {
        if (*text_of(job, wishes[i]) != '\0') {
            return true;
        }
    }
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (strstr(text_of(job, files[i]), "://") != NULL) {
            return true;
        }
    }
    return !text_equal_nocase(classad_string(job, "FileSystemDomain", ""),
                              classad_string(slot, "FileSystemDomain", ""));
}

bool plan_has_checkpoints(const struct classad *job)
{
    return classad_lookup(job, "SuccessCheckpointExitCode") != NULL ||
           text_equal_nocase(text_of(job, "WhenToTransferOutput"), "ON_EXIT_OR_EVICT");
}

bool plan_is_private_name(const char *name)
{
    return text_after(name, ".condor_") != NULL || text_after(name, "_condor_") != NULL ||
           text_equal(name, ".job.ad") || text_equal(name, ".machine.ad") ||
           text_equal(name, ".chirp.config");
}

/* The length of the longest leading parts of `name` that are a key, or 0. */
static size_t longest_key(const struct map *map, const char *name)
{
    AUTO_FREE char *prefix = xstrdup(name);

    for (char *slash = NULL; map_get(map, prefix) == NULL; *slash = '\0') {
        if ((slash = strrchr(prefix, '/')) == NULL) {
            return 0;
        }
    }
    return strlen(prefix);
}

bool plan_place_output(const struct transfer_plan *plan, const char *name, bool is_folder,
                       struct place *place)
{
    const size_t listed = longest_key(&plan->output_names, name);
    const size_t remapped = longest_key(&plan->remaps, name);
    /* Beneath a URL the whole name is the rest, which is yet to be escaped. */
    const size_t length = remapped > 0 ? remapped : plan->has_url_base ? 0 : listed;
    AUTO_FREE char *head = xstrndup(name, length);
    const char *target = remapped > 0 ? map_get(&plan->remaps, head) : head;
    const bool is_found = plan->outputs.is_automatic ? !is_folder && strchr(name, '/') == NULL
                                                     : map_get(&plan->output_names, "") != NULL;
    AUTO_PLACE found = { *target ? resolve(plan->output_base, target) : xstrdup(plan->output_base),
                         xstrdup(name + length + (name[length] == '/')) };

    /* A file that is remapped to a folder, with a slash, goes into it. */
    if (!is_folder && *found.rest == '\0' && *basename(found.anchor) == '\0') {
        free(found.rest);
        found.rest = xstrdup(basename(name));
    }

    AUTO_FREE char *path = path_join(found.anchor, found.rest);

    if (listed == 0 &&
        (!is_found || plan_is_private_name(name) || text_equal(path, plan->log_path) ||
         (plan->program != NULL && text_equal(name, plan->program)))) {
        return false;
    }
    if (plan->is_spooled && url_scheme_length(found.anchor) == 0) {
        *place = (struct place){ xstrdup(plan->folder), xstrdup(name) };
        return true;
    }
    *place = (struct place){ TAKE(found.anchor), TAKE(found.rest) };
    return true;
}
