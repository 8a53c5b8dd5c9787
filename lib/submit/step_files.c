/* step_files.c - a job's folder, its standard streams, and the files that travel with it. */
#include <string.h>
#include <sys/param.h>

#include "lib/submit/advice.h"
#include "lib/submit/files.h"
#include "lib/submit/steps.h"
#include "lib/submit/values.h"
#include "lib/transfer/plan.h"

#define NO_FILE "/dev/null"

struct stream {
    const char *command;
    const char *attribute;
    const char *transfer_attribute;
    const char *stream_attribute;
    void (*check)(struct draft *draft, const struct setting *setting, const char *path);
};

void step_folder(struct draft *draft)
{
    const struct setting *setting = draft_setting(draft, "initialdir");
    AUTO_FREE char *path = files_resolve(draft->folder, setting != NULL ? setting->text : ".");

    if (setting != NULL) {
        advise_on_file_name(draft, setting);
        files_check_folder(draft, setting, path);
    }
    draft_set_string(draft, "Iwd", path);
}

static const char *read_should_transfer(struct draft *draft, const struct setting *setting)
{
    if (draft->universe == UNIVERSE_STANDARD) {
        return "NO";
    }
    if (setting == NULL || text_equal_nocase(setting->text, "IF_NEEDED")) {
        return draft->universe == UNIVERSE_VM ? "YES" : "IF_NEEDED";
    }
    if (word_is_among(setting->text, TRUE_WORDS " always")) {
        return "YES";
    }
    if (!word_is_among(setting->text, FALSE_WORDS " never")) {
        draft_refuse(draft, setting, "no such choice; write YES, NO or IF_NEEDED");
    }
    return "NO";
}

static void check_url_stream(struct draft *draft, const struct stream *stream,
                             const struct setting *setting)
{
    const char *should = read_should_transfer(draft, draft_setting(draft, "should_transfer_files"));

    if (text_equal(should, "NO") || !draft_boolean(draft, stream->transfer_attribute, true) ||
        draft->universe == UNIVERSE_LOCAL || draft->universe == UNIVERSE_SCHEDULER) {
        draft_refuse(draft, setting, "a URL needs file transfer; name a file instead");
    } else if (draft_boolean(draft, stream->stream_attribute, false)) {
        draft_refuse(draft, setting, "a URL cannot be streamed; name a file, or remove stream_%s",
                     stream->command);
    }
}

static void set_stream(struct draft *draft, const struct stream *stream)
{
    const struct setting *setting = draft_setting(draft, stream->command);

    /* A shell writes to its terminal, and must not empty the files of the run that is looked into.
     */
    if (draft->request->is_interactive && stream->check == files_check_output) {
        setting = NULL;
    }
    draft_set_string(draft, stream->attribute, setting != NULL ? setting->text : NO_FILE);
    if (setting == NULL || text_equal(setting->text, NO_FILE)) {
        if (draft_boolean(draft, stream->transfer_attribute, true)) {
            draft_set_boolean(draft, stream->transfer_attribute, false);
        }
        return;
    }
    if (draft_lookup(draft, stream->stream_attribute) == NULL) {
        draft_set_boolean(draft, stream->stream_attribute, false);
    }
    advise_on_file_name(draft, setting);
    if (url_scheme_length(setting->text) > 0 && draft->universe != UNIVERSE_GRID) {
        check_url_stream(draft, stream, setting);
    } else if (draft_boolean(draft, stream->transfer_attribute, true)) {
        stream->check(draft, setting, setting->text);
    }
}

void step_input(struct draft *draft)
{
    set_stream(draft,
               &(struct stream){ "input", "In", "TransferIn", "StreamIn", files_check_input });
}

void step_output(struct draft *draft)
{
    set_stream(draft,
               &(struct stream){ "output", "Out", "TransferOut", "StreamOut", files_check_output });
}

void step_error(struct draft *draft)
{
    set_stream(draft,
               &(struct stream){ "error", "Err", "TransferErr", "StreamErr", files_check_output });
}

static const char *read_when_to_transfer(struct draft *draft, const struct setting *setting)
{
    static const char *const choices[] = { "ON_EXIT", "ON_EXIT_OR_EVICT", "ON_SUCCESS", "NEVER" };

    for (size_t i = 0; setting != NULL && i < COUNT_OF(choices); i++) {
        if (text_equal_nocase(setting->text, choices[i])) {
            return choices[i];
        }
    }
    if (setting != NULL) {
        draft_refuse(draft, setting,
                     "no such choice; write ON_EXIT, ON_EXIT_OR_EVICT or ON_SUCCESS");
    }
    return choices[0];
}

void step_transfer_mode(struct draft *draft)
{
    const struct setting *should_setting = draft_setting(draft, "should_transfer_files");
    const struct setting *when_setting = draft_setting(draft, "when_to_transfer_output");
    const char *should = read_should_transfer(draft, should_setting);
    const char *when = read_when_to_transfer(draft, when_setting);
    const char *domain = draft_knob(draft, "FILESYSTEM_DOMAIN");

    if (when_setting != NULL && text_equal(should, "NO") != text_equal(when, "NEVER") &&
        draft->universe != UNIVERSE_STANDARD) {
        draft_refuse(draft, when_setting, "this contradicts should_transfer_files = %s; remove it",
                     should);
    }
    if (text_equal(should, "IF_NEEDED") && text_equal(when, "ON_EXIT_OR_EVICT")) {
        if (should_setting != NULL) {
            draft_refuse(draft, when_setting,
                         "this does not go with should_transfer_files = IF_NEEDED; make that YES");
        }
        should = "YES";
    }
    draft_set_string(draft, "ShouldTransferFiles", should);
    if (!text_equal(should, "NO")) {
        draft_set_string(draft, "WhenToTransferOutput", when);
    }
    if (domain != NULL && !text_equal(should, "YES")) {
        draft_set_string(draft, "FileSystemDomain", domain);
    }
}

static bool transfers_files(struct draft *draft)
{
    return !text_equal(draft_string(draft, "ShouldTransferFiles", ""), "NO");
}

/* The files that a universe needs, though transfer_input_files does not name them. */
static void add_implied_inputs(struct draft *draft, struct strings *files)
{
    const char *image = draft_string(draft, "ContainerImageFullPath", NULL);

    if (image != NULL) {
        strings_add(files, image);
    }
    if (draft->universe == UNIVERSE_JAVA && draft_text(draft, "executable") != NULL) {
        ARRAY_PUSH(files, files_resolve(draft->folder, draft_text(draft, "executable")));
        text_split(draft_string(draft, "JarFiles", ""), LIST_SEPARATORS, files);
    }
}

void step_input_files(struct draft *draft)
{
    const struct setting *inputs = draft_setting(draft, "transfer_input_files");
    AUTO_STRINGS files = { 0 };
    AUTO_BUFFER list = { 0 };

    if (draft->universe == UNIVERSE_STANDARD) {
        return;
    }
    if (inputs != NULL) {
        split_at_commas(inputs->text, &files);
    }
    if (!transfers_files(draft)) {
        const struct setting *outputs = draft_setting(draft, "transfer_output_files");

        if (files.count > 0 || outputs != NULL) {
            draft_refuse(draft, files.count > 0 ? inputs : outputs,
                         "this contradicts should_transfer_files = NO; remove one of them");
        }
        return;
    }
    ARRAY_FOREACH(file, &files) {
        files_check_input(draft, inputs, *file);
    }
    add_implied_inputs(draft, &files);
    if (files.count > 0) {
        add_joined(&list, &files);
        draft_set_string(draft, "TransferInput", buffer_text(&list));
    }
}

void parse_remaps(struct draft *draft, struct setting *setting)
{
    struct error error;

    parse_label(draft, setting);
    if (plan_check_remaps(draft_string(draft, setting->attribute, ""), &error) < 0) {
        draft_refuse(draft, setting, "%s", error.message);
    }
}

void parse_url(struct draft *draft, struct setting *setting)
{
    if (url_scheme_length(setting->text) == 0) {
        draft_refuse(draft, setting, "this is not a URL; write one such as file:///data/mine");
    }
    parse_string(draft, setting);
}

/* Adds the scheme of each URL among `text`, as a key. */
static void find_schemes(const char *text, struct map *schemes)
{
    AUTO_STRINGS pieces = { 0 };

    if (strstr(text, "://") != NULL) {
        text_split(text, ",;= ", &pieces);
    }
    ARRAY_FOREACH(piece, &pieces) {
        const size_t length = url_scheme_length(*piece);

        if (length > 0) {
            (*piece)[length] = '\0';

            /* What stands before a plus names a credential. */
            const char *plus = strrchr(*piece, '+');

            map_put(schemes, plus != NULL ? plus + 1 : *piece, schemes);
        }
    }
}

void step_plugins(struct draft *draft)
{
    static const char *const attributes[] = {
        "TransferInput",
        "OutputDestination",
        "TransferOutputRemaps",
        "CheckpointDestination",
        "Cmd",
        "In",
        "Out",
        "Err",
    };
    AUTO_MAP schemes = { .ignores_case = true };
    AUTO_STRINGS own_plugins = { 0 };
    AUTO_BUFFER list = { 0 };

    for (size_t i = 0; i < COUNT_OF(attributes); i++) {
        find_schemes(draft_string(draft, attributes[i], ""), &schemes);
    }
    if (map_count(&schemes) == 0) {
        return;
    }
    text_split(draft_string(draft, "TransferPlugins", ""), ",;= ", &own_plugins);
    ARRAY_FOREACH(word, &own_plugins) {
        map_remove(&schemes, *word);
    }
    MAP_FOREACH(scheme, &schemes) {
        buffer_printf(&list, "%s%s", list.length > 0 ? "," : "", map_key(scheme));
    }
    if (list.length > 0) {
        draft_set_string(draft, "WantTransferPluginMethods", buffer_text(&list));
    }
}

static int64_t size_kib(const struct draft *draft, const char *path)
{
    if (*path == '\0' || text_equal(path, NO_FILE) || draft->request->is_sealed) {
        return 0;
    }

    AUTO_FREE char *full_path = files_resolve(classad_string(draft->ad, "Iwd", "/"), path);

    return files_size_kib(full_path);
}

static int64_t size_or(struct draft *draft, const char *command, int64_t estimate_kib)
{
    const struct setting *setting = draft_setting(draft, command);

    if (setting != NULL && (!size_parse(setting->text, KIB, &estimate_kib) || estimate_kib < 1)) {
        draft_refuse(draft, setting, "this is not a size; write one such as 8000 (KiB) or 8MB");
    }
    return estimate_kib;
}

/* As in HTCondor, the files of a statement's first job stand for those of all its jobs. So this
 * step reads the ad directly, and is not run again when they differ. */
void step_sizes(struct draft *draft)
{
    const struct classad *job = draft->ad;
    const int64_t program_kib = classad_boolean(job, "TransferExecutable", true)
                                    ? size_kib(draft, classad_string(job, "Cmd", ""))
                                    : 0;
    int64_t inputs_kib = size_kib(draft, classad_string(job, "In", ""));
    AUTO_STRINGS files = { 0 };

    text_split(classad_string(job, "TransferInput", ""), ",", &files);
    ARRAY_FOREACH(file, &files) {
        inputs_kib += size_kib(draft, *file);
    }
    draft_set_integer(draft, "ExecutableSize", program_kib);
    draft_set_integer(draft, "ImageSize", size_or(draft, "image_size", program_kib));
    draft_set_integer(draft, "TransferInputSizeMB", (program_kib + inputs_kib) / KIB);
    draft_set_integer(draft, "DiskUsage",
                      size_or(draft, "disk_usage", MAX(1, program_kib + inputs_kib)));
}
