#include "lib/dag/manager_job.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "lib/base/file.h"
#include "lib/base/text.h"
#include "lib/base/version.h"
#include "lib/base/words.h"
#include "lib/dag/files.h"
#include "lib/dag/reader.h"
#include "lib/job/arguments.h"

#define USUAL_NAMES                                                                                \
    "CONDOR_CONFIG,_CONDOR_*,PATH,PYTHONPATH,PERL*,PEGASUS_*,TZ,HOME,USER,LANG,LC_ALL,"            \
    "ASAN_OPTIONS,LSAN_OPTIONS,UBSAN_OPTIONS,BEARER_TOKEN,BEARER_TOKEN_FILE,XDG_RUNTIME_DIR"

#define USUAL_ENDS                                                                                 \
    "(ExitSignal =?= 11 || (ExitCode =!= UNDEFINED && ExitCode >=0 && ExitCode <= 2))"

/* A second run does not write over these unless it is told to. */
static const char *const guarded_endings[] = { ".condor.sub", ".lib.out", ".lib.err",
                                               ".dagman.log" };

void dag_add_literal(struct buffer *out, const char *text)
{
    for (; *text != '\0'; text++) {
        const char *after_name = text + 1 + (*text == '$' ? strcspn(text + 1, "( $") : 0);

        if (*text == '$' && *after_name == '(') {
            buffer_add_text(out, "$(DOLLAR)");
        } else {
            buffer_add_char(out, *text);
        }
    }
}

/* Pegasus edits the file, so its lines keep HTCondor's order and spelling. */
static void add_line(struct buffer *out, const char *command, const char *value)
{
    buffer_printf(out, "%-11s = ", command);
    dag_add_literal(out, value);
    buffer_add_char(out, '\n');
}

static void add_words(struct buffer *out, const char *command, const struct strings *words)
{
    AUTO_BUFFER plain = { 0 };
    AUTO_BUFFER quoted = { 0 };

    ARRAY_FOREACH(word, words) {
        words_add(&plain, *word);
    }
    for (const char *at = buffer_text(&plain); *at != '\0'; at++) {
        buffer_add(&quoted, *at == '"' ? "\"\"" : at, *at == '"' ? 2 : 1);
    }
    buffer_printf(out, "%s = \"", command);
    dag_add_literal(out, buffer_text(&quoted));
    buffer_add_text(out, "\"\n");
}

static void add_getenv(const struct dag_options *options, const struct dag_preparation *prepared,
                       struct buffer *out)
{
    const char *of_site = config_text(prepared->config, "DAGMAN_MANAGER_JOB_APPEND_GETENV");
    AUTO_BUFFER names = { 0 };

    buffer_add_text(&names, USUAL_NAMES);
    ARRAY_FOREACH(name, &options->wanted_names) {
        buffer_printf(&names, ",%s", *name);
    }
    ARRAY_FOREACH(name, &prepared->dag->wanted_names) {
        buffer_printf(&names, ",%s", *name);
    }
    if (of_site != NULL) {
        buffer_printf(&names, ",%s", of_site);
    }
    add_line(out, "getenv", text_equal_nocase(of_site ?: "", "true") ? "true" : names.data);
}

/* The throttles of the description that is there, if any. */
static void keep_throttles(struct dag_options *options)
{
    AUTO_FREE char *path = dag_file_path(options, ".condor.sub");
    struct error ignored;
    AUTO(lines) *lines = lines_open_file(path, &ignored);
    char *line = NULL;

    while (lines != NULL && lines_next(lines, &line, &ignored) > 0) {
        AUTO_STRINGS words = { 0 };
        char *equals = text_after(line, "arguments") ? strchr(line, '=') : NULL;

        if (equals != NULL && arguments_from_submit(text_trim(equals + 1), &words, &ignored) == 0) {
            dag_options_keep_throttles(options, &words);
        }
    }
}

static void add_arguments(const struct dag_options *given, const char *dagman, struct buffer *out)
{
    struct dag_options options = *given;
    AUTO_FREE char *lock = dag_lock_path(given);
    AUTO_STRINGS words = { 0 };

    options.lock_file = lock;
    options.dagman = dagman;
    if (options.updates_submit_file && !options.is_forced) {
        keep_throttles(&options);
    }
    text_split("-p 0 -f -l .", " ", &words);
    dag_options_write(&options, &words);
    strings_add(&words, "-CsdVersion");
    strings_add(&words, CONDOR_VERSION);
    add_words(out, "arguments", &words);
}

static int add_settings(const struct strings *settings, struct strings *entries,
                        struct error *error)
{
    ARRAY_FOREACH(text, settings) {
        if (dag_split_settings(*text, entries, error) < 0) {
            return -1;
        }
    }
    return 0;
}

static int add_environment(const struct dag_options *options, const struct dag *dag,
                           struct buffer *out, struct error *error)
{
    AUTO_FREE char *log = dag_out_path(options);
    const char *config_file = options->config_file ?: dag->config_file;
    AUTO_STRINGS entries = { 0 };

    /* What a line cannot hold, or submitting would take for its own, is left out. */
    for (char **entry = environ; options->imports_environment && *entry != NULL; entry++) {
        if (strpbrk(*entry, "\r\n") == NULL && strstr(*entry, "$$(") == NULL &&
            strchr(*entry, '=') > *entry) {
            strings_add(&entries, *entry);
        }
    }
    if (add_settings(&options->given_settings, &entries, error) < 0 ||
        add_settings(&dag->given_settings, &entries, error) < 0) {
        return error_prefix(error, "-insert_env");
    }
    if (config_file != NULL) {
        AUTO_FREE char *whole = realpath(config_file, NULL);

        ARRAY_PUSH(&entries, xasprintf("_CONDOR_DAGMAN_CONFIG_FILE=%s", whole ?: config_file));
    }
    ARRAY_PUSH(&entries, xasprintf("_CONDOR_DAGMAN_LOG=%s", log));
    strings_add(&entries, "_CONDOR_MAX_DAGMAN_LOG=0");
    add_words(out, "environment", &entries);
    return 0;
}

static int add_inserted(const char *path, struct buffer *out, struct error *error)
{
    AUTO(lines) *lines = lines_open_file(path, error);
    char *line = NULL;
    int status = lines ? 1 : -1;

    while (status > 0 && (status = lines_next(lines, &line, error)) > 0) {
        buffer_printf(out, "%s\n", line);
    }
    return status;
}

static void add_files(const struct dag_options *options, struct buffer *out)
{
    AUTO_FREE char *output = dag_file_path(options, ".lib.out");
    AUTO_FREE char *errors = dag_file_path(options, ".lib.err");
    AUTO_FREE char *log = dag_file_path(options, ".dagman.log");

    add_line(out, "output", output);
    add_line(out, "error", errors);
    add_line(out, "log", log);
}

static int describe(const struct dag_options *options, const struct dag_preparation *prepared,
                    struct buffer *out, struct error *error)
{
    AUTO_FREE char *dagman =
        options->dagman ? xstrdup(options->dagman) : path_beside_program("condor_dagman");
    const char *inserted =
        options->inserted_file ?: config_text(prepared->config, "DAGMAN_INSERT_SUB_FILE");

    buffer_printf(out, "# Filename: %s.condor.sub\n# Generated by condor_submit_dag ",
                  options->files.items[0]);
    ARRAY_FOREACH(file, &options->files) {
        buffer_printf(out, "%s ", *file);
    }
    buffer_add_char(out, '\n');
    add_line(out, "universe", "scheduler");
    add_line(out, "executable", dagman);
    add_getenv(options, prepared, out);
    add_files(options, out);
    if (options->batch_name != NULL) {
        add_line(out, "batch_name", options->batch_name);
    }
    if (options->batch_id != NULL) {
        add_line(out, "batch_id", options->batch_id);
    }
    buffer_printf(out,
                  "remove_kill_sig = SIGUSR1\n"
                  "My.OtherJobRemoveRequirements = \"DAGManJobId =?= $(cluster)\"\n"
                  "# After any other end, as when it is killed, DAGMan starts again and recovers.\n"
                  "on_exit_remove = %s\n",
                  config_text(prepared->config, "DAGMAN_ON_EXIT_REMOVE") ?: USUAL_ENDS);
    add_arguments(options, dagman, out);
    if (add_environment(options, prepared->dag, out, error) < 0) {
        return -1;
    }
    if (options->notification != NULL) {
        add_line(out, "notification", options->notification);
    }
    if (inserted != NULL && add_inserted(inserted, out, error) < 0) {
        return -1;
    }
    ARRAY_FOREACH(attribute, &prepared->dag->attributes) {
        buffer_printf(out, "My.%s\n", *attribute);
    }
    ARRAY_FOREACH(line, &options->appended) {
        buffer_printf(out, "%s\n", *line);
    }
    buffer_add_text(out, "queue\n");
    return 0;
}

static int refuse_line_breaks(const struct dag_options *options, struct error *error)
{
    AUTO_STRINGS words = { 0 };

    dag_options_write(options, &words);
    strings_add(&words, options->batch_name ?: "");
    strings_add(&words, options->batch_id ?: "");
    ARRAY_FOREACH(word, &words) {
        if (strpbrk(*word, "\r\n") != NULL) {
            return error_set(error, "\"%s\" has a line break, which DAGMan cannot be given", *word);
        }
    }
    return 0;
}

static int refuse_if_running(const struct dag_options *options, struct error *error)
{
    AUTO_FREE char *path = dag_lock_path(options);
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

    if (fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) < 0 && errno == EWOULDBLOCK) {
        return error_set(error, "%s is running, as %s shows; wait for it, or end it with condor_rm",
                         options->files.items[0], path);
    }
    return 0;
}

static int refuse_if_run_before(const struct dag_options *options, struct error *error)
{
    AUTO_BUFFER found = { 0 };

    for (size_t i = 0; i < COUNT_OF(guarded_endings); i++) {
        AUTO_FREE char *path = dag_file_path(options, guarded_endings[i]);

        if (access(path, F_OK) == 0) {
            buffer_printf(&found, "\"%s\" already exists. ", path);
        }
    }
    if (found.length > 0) {
        return error_set(error, "%sGive -f to start afresh, or -update_submit to keep the files",
                         found.data);
    }
    return 0;
}

static int remove_file(const char *path, struct error *error)
{
    return unlink(path) < 0 && errno != ENOENT ? error_set_errno(error, "cannot remove %s", path)
                                               : 0;
}

static int clear_away(const struct dag_options *options, int64_t rescue_number, struct error *error)
{
    AUTO_FREE char *halt = dag_file_path(options, ".halt");
    AUTO_FREE char *lock = dag_lock_path(options);

    if (remove_file(halt, error) < 0) {
        return -1;
    }
    if (!options->is_forced) {
        return 0;
    }
    for (size_t i = 0; i < COUNT_OF(guarded_endings); i++) {
        AUTO_FREE char *path = dag_file_path(options, guarded_endings[i]);

        if (remove_file(path, error) < 0) {
            return -1;
        }
    }
    return remove_file(lock, error) < 0 ? -1 : dag_retire_rescues(options, rescue_number, error);
}

static int read_dag(const struct dag_options *options, void (*warn)(const char *message),
                    struct dag_preparation *prepared, struct error *error)
{
    const struct dag_request request = { .warn = warn,
                                         .uses_dag_folders = options->uses_dag_folders };

    prepared->config = config_load(&(struct config_request){ .subsystem = "DAGMAN" }, error);
    prepared->dag = prepared->config ? dag_read(&request, &options->files, error) : NULL;
    if (prepared->dag == NULL ||
        dag_configure(prepared->config, options, prepared->dag, warn, error) < 0) {
        return -1;
    }
    prepared->rescue_number = options->is_forced ? options->rescue_number.value
                                                 : dag_chosen_rescue(options, prepared->config);

    AUTO_FREE char *start = dag_starting_path(options, prepared->rescue_number);

    return start ? dag_read_rescue(&request, prepared->dag, start, error) : 0;
}

int dag_prepare(const struct dag_options *options, void (*warn)(const char *message),
                struct dag_preparation *preparation, struct error *error)
{
    AUTO_FREE char *path = dag_file_path(options, ".condor.sub");
    AUTO_BUFFER text = { 0 };

    if (refuse_line_breaks(options, error) < 0 || read_dag(options, warn, preparation, error) < 0 ||
        refuse_if_running(options, error) < 0) {
        return -1;
    }

    const bool goes_on = options->updates_submit_file || options->recovers ||
                         options->rescue_file != NULL || options->save_file != NULL ||
                         preparation->rescue_number > 0;

    if ((!options->is_forced && !goes_on && refuse_if_run_before(options, error) < 0) ||
        describe(options, preparation, &text, error) < 0 ||
        clear_away(options, preparation->rescue_number, error) < 0) {
        return -1;
    }
    return dag_write_file(path, &text, error);
}

void dag_preparation_release(struct dag_preparation *preparation)
{
    dag_free(TAKE(preparation->dag));
    config_free(TAKE(preparation->config));
}
